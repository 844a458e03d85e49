"""Live takes: one loop that tracks, sends and records, for the window and the command line."""
