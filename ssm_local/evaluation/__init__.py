"""Scoring a matcher on tables with gold matches, and the baselines to score beside ours."""
