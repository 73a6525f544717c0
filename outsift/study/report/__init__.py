"""What a study writes: its tables, plots, summary and page."""
