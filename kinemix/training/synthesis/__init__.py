"""Random people before random cameras, and their pictures."""
