"""Rendered bodies, with the faults of background subtraction."""
