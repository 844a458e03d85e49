"""Writing binary FBX 7.4."""
