"""Learning to name what a person is doing."""
