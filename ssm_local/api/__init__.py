"""The verbs that the command line, the terminal UI and Python programs share."""
