"""What each column is for, and how it becomes something to learn from."""
