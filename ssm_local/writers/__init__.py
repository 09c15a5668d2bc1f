"""The files that are written: tables, submissions, reports and exchange formats."""
