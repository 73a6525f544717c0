"""Text as numbers and dates."""
