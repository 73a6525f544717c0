"""Why a row is suspect: a rule from the forest, its nearest rows, and what is unusual about it."""
