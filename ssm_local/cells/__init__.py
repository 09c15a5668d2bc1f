"""One grammar each for what a cell may hold: nothing, an answer, a number, a date, a unit or a list."""
