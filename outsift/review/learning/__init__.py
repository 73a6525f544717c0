"""What a reviewer's answers teach about the rows that nobody has looked at."""
