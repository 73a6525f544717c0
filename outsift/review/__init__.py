"""A reviewer's decisions: reading them from the sheet, storing them, and finding their rows again."""
