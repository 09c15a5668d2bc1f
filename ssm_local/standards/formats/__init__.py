"""One reader for each format that dictionaries are published in."""
