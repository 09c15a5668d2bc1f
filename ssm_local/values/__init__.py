"""Cells become permissible values; units and dates are converted."""
