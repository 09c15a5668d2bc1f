"""A dictionary becomes a standard of variables."""
