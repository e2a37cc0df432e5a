"""The stored format, and reading and writing it."""
