"""A standard's own tables, made from cohorts as its profile declares."""
