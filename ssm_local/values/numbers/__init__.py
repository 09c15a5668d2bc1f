"""Cells become numbers, in the variable's unit."""
