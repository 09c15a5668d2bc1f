"""What decisions mean: for their own run, for its mapping, and for later files. It does no I/O."""
