"""The command line and the window: thin users of the Python API."""
