"""Following one person's face: its landmarks, the head's rotation, and expressions."""
