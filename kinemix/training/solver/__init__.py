"""Learning the solver's weights on rendered footage, seen through the real network."""
