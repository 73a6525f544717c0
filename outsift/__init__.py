"""Find the wrong rows of a labelled table, say why, and test whether removing them helped."""
