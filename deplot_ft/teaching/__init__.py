"""Teaching a new script: its samples, its loss, and which weights may change."""
