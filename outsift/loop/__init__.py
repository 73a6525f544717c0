"""The review loop: the most useful row next, a detector that learns from each answer, and when to stop."""
