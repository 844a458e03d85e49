"""For each cue, the examples that its model learns from."""
