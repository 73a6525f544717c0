"""Faults that need no model of the labels: conflicts and odd cells."""
