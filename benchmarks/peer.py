"""MediaPipe Pose on one video. `versus.py` runs this in MediaPipe's own environment.

Usage: peer.py VIDEO OUTPUT.npz
"""

import sys
import time

import cv2
import mediapipe
import numpy as np

LIMBS = [23, 24, 25, 26, 27, 28, 11, 12, 13, 14, 15, 16]


def main(video: str, output: str) -> None:
    capture, pose = cv2.VideoCapture(video), mediapipe.solutions.pose.Pose(model_complexity=1)
    joints, tracked, seconds, last = [], [], [], np.zeros((len(LIMBS), 3))
    while (frame := capture.read())[0]:
        start = time.perf_counter()
        found = pose.process(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)).pose_world_landmarks
        seconds.append(time.perf_counter() - start)
        if found:
            marks = [found.landmark[index] for index in LIMBS]
            last = np.array([(mark.x, -mark.y, -mark.z) for mark in marks])
        joints.append(last)
        tracked.append(bool(found))
    first = int(np.argmax(tracked))
    joints[:first] = [joints[first]] * first
    np.savez(output, joints=joints, tracked=tracked, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
