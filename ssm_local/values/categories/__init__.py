"""Cells become permissible values."""
