"""A small language that works out a cell from other cells. It knows nothing of tables."""
