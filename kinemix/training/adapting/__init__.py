"""Adapting a trained model to a user's motion capture or footage."""
