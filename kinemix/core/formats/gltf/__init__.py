"""glTF 2.0 and VRM: reading characters, and writing animations."""
