"""Who may reach or do what, as the JSON says it."""
