"""Finding the hands at the body's wrists."""
