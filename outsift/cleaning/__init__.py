"""From scores to flags to kept rows, with reasons and a reviewer's decisions."""
