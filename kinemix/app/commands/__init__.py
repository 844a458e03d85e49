"""One module for each command that does more than open the window."""
