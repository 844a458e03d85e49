"""Projected bodies, with the faults of a 2D network."""
