"""The command line. It parses, calls `ssm_local.api`, and prints."""
