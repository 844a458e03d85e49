"""The silhouette cue: people cut out of the picture of a still camera."""
