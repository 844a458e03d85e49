"""Solving a recording as a whole: smoothing, refinement and grounding."""
