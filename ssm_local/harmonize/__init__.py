"""A mapping applied to its table: rows, records, checks and findings."""
