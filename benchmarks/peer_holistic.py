"""MediaPipe Holistic on videos. `hands.py` runs this in MediaPipe's own environment.

Usage: peer_holistic.py VIDEO OUTPUT.npz [VIDEO OUTPUT.npz ...]
"""

import sys
import time

import cv2
import mediapipe
import numpy as np


def main(video: str, output: str) -> None:
    capture, holistic = cv2.VideoCapture(video), mediapipe.solutions.holistic.Holistic()
    hands, seconds = [], []
    while (frame := capture.read())[0]:
        start = time.perf_counter()
        found = holistic.process(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB))
        seconds.append(time.perf_counter() - start)
        height, width = frame[1].shape[:2]
        hands.append(np.full((2, 21, 2), np.nan))
        for side, hand in enumerate((found.left_hand_landmarks, found.right_hand_landmarks)):
            if hand:
                hands[-1][side] = [(mark.x * width, mark.y * height) for mark in hand.landmark]
    holistic.close()
    np.savez(output, hands=hands, seconds=seconds)


if __name__ == "__main__":
    for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        main(*pair)
