"""A file becomes a table, and its columns become profiles."""
