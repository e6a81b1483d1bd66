"""Compare one IR with another."""
