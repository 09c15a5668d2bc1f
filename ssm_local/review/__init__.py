"""What a review screen shows and asks. It does no I/O."""
