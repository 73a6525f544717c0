"""Measurements beside outsift's peers. Run one as `python -m benchmarks.NAME`."""
