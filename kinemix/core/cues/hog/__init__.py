"""The hog cue: gradients in a window that follows the person."""
