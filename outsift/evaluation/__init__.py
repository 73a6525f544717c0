"""Does cleaning help? Folds, retraining, gains and their analysis."""
