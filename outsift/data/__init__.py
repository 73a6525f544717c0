"""Reading tables, giving their columns roles, encoding them and writing them back."""
