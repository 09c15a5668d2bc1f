"""The encoder and the language model. They know nothing of columns."""
