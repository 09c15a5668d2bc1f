"""What every layer shares: errors, folders, statuses and text."""
