"""Judging new rows against an earlier table: a weekly batch, a test table, or one part of a large table."""
