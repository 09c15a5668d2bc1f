"""A table's columns become profiles."""
