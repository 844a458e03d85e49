"""Finding people and following them: search, keyframes and identity."""
