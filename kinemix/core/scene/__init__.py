"""What a take consists of, as plain data."""
