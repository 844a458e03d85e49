"""Frames from files, streams and cameras."""

import os

import cv2

# Failures reach the user as one KinemixError, so OpenCV and its FFmpeg need not log them.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
