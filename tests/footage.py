"""Videos of the demo figure. As a script, writes one to the path that it is given."""

import sys

import cv2

from kinemix.training.synthesis.demo import Demo

WALKING_IN = range(45, 135)  # frames of the demo


def write_video(path, images, fps=30):
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    writer = cv2.VideoWriter(str(path), codec, fps, images[0].shape[1::-1])
    for image in images:
        writer.write(image)
    writer.release()


def walking_in(demo):
    return [demo.frame(index).image for index in WALKING_IN]


if __name__ == "__main__":
    write_video(sys.argv[1], walking_in(Demo()))
