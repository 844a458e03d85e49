"""Rendered bodies in cluttered scenes."""
