"""The mapping of a table, its file, and the proposals that fill it."""
