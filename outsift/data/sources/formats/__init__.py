"""One module per file format: how it is read, and how its rows are written back."""
