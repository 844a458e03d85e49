"""Numba descriptors, shared by training and tracking."""
