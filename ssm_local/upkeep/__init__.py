"""Checking, erasing and bundling an installation."""
