"""Cutting people out of the picture of a still camera."""
