"""Synthetic examples, and the recipes that make the shipped weights."""
