"""A person's decisions, their one interpreter, and what is remembered of them."""
