"""Finding people and following them with any cue: search, keyframes and identity."""
