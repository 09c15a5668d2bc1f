"""The terminal UI. It shows what `ssm_local.api` gives, and hands back decisions."""
