"""Tracking many recordings to files, on one machine or on a cluster."""
