"""From frames to motion."""
