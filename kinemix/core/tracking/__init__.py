"""From observations to pose mixtures, live and for recordings."""
