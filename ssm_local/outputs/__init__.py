"""Harmonized tables, GDC submissions, mapping files and reports."""
