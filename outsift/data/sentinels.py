"""The numbers that people write where they have none."""

_NINES = [*(10.0**digits - 1 for digits in range(2, 10)), 99.9, 99.99, 999.9, 999.99, 9999.9]
CUSTOMARY = frozenset([0, -1, -9, -888, -8888, *_NINES, *(-nines for nines in _NINES)])
