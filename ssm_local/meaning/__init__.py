"""What a column holds, whatever the standard: the catalogue of concepts, and the words of a header."""
