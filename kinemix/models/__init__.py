"""Learning and inference on plain arrays."""
