"""From scores and checks to a flag for each row, and to the rows that go."""
