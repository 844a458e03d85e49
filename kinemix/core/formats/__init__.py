"""Motion files and live output."""
