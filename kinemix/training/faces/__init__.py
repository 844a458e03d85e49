"""Rendered faces with known truth, and the face model that is learned from them."""
