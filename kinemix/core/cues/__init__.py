"""Ways to find a person in a frame and describe them."""
