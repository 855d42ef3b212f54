"""OpenCV calls that run as OpenCL kernels. Prints a hash of their results."""

import hashlib

import cv2
import numpy as np

assert cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"
picture = cv2.UMat(np.random.default_rng(1).integers(0, 256, (90, 160, 3), np.uint8))
for _ in range(5):
    gray = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    print(hashlib.sha256(cv2.transpose(gray).get().tobytes()).hexdigest())
