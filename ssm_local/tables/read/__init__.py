"""A file or a DataFrame becomes a table."""
