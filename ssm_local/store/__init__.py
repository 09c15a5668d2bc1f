"""Runs, candidates and decisions in SQLite."""
