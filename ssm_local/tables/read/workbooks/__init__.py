"""What a workbook says beyond the values that Calamine reads."""
