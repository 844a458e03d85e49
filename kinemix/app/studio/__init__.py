"""What the window does, without Qt: its views only show this state and call these methods."""
