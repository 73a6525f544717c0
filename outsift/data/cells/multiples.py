"""Units of one quantity, which a column may mix: `153 MB` beside `12 KB`."""

_METRIC = {"μ": 1e-6, "m": 1e-3, "c": 1e-2, "d": 0.1, "": 1, "k": 1e3}
_LARGE = {prefix: 1e3**power for power, prefix in enumerate(("", "k", "m", "g", "t"))}
_BINARY = {f"{prefix}ib": 1024**power for power, prefix in enumerate("kmgt", 1)}
_DAY = 86_400
_YEAR = 365.25 * _DAY
_SECONDS = {
    **{"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60},
    **{"h": 3600, "hr": 3600, "hour": 3600, "d": _DAY, "day": _DAY, "week": 7 * _DAY},
    **{"month": _YEAR / 12, "yr": _YEAR, "year": _YEAR},
}
# In lower case and in the singular. People write `KG` and `mb`, so a quantity has milli or mega, never both.
_QUANTITIES: list[dict[str, float]] = [
    *({prefix + base: size for prefix, size in _METRIC.items()} for base in ("g", "m", "l")),
    {f"{prefix}b": size for prefix, size in _LARGE.items()} | _BINARY | {"byte": 1},
    {f"{prefix}hz": size for prefix, size in _LARGE.items()},
    _SECONDS,
]
SIZES = {unit: quantity for quantity in _QUANTITIES for unit in quantity}


def in_terms_of(unit: str) -> dict[str, float]:
    """How much of `unit` each unit of its quantity is, all in lower case."""
    sizes = SIZES.get(unit := unit.lower(), {unit: 1})
    return {other: size / sizes[unit] for other, size in sizes.items()}
