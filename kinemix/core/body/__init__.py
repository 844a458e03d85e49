"""The humanoid skeleton, its motion, and the pose state that models predict."""
