"""The workbook in which someone with no terminal answers a mapping's questions."""
