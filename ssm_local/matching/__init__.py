"""Profiles and a standard in, ranked candidates out."""
