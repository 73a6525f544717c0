"""How large an input may be."""

from outsift.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_CLASSES = 2_000
MAX_BYTES = 4 * 2**30
MAX_NESTING = 32  # lists and objects within one cell


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, unit, remedy in (
        (rows, MAX_ROWS, "rows", "Clean it in parts."),
        (columns, MAX_COLUMNS, "columns", "Export only the columns that matter."),
        (rows * columns, MAX_CELLS, "cells", "Clean it in parts, or export fewer columns."),
    ):
        if count > limit:
            raise InputError(f"The table has {count:,} {unit}, and the limit is {limit:,}. {remedy}")


def check_bytes(size: int, name: str) -> None:
    """Refuse a file that holds too many bytes once it is unpacked."""
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES / 2**30:g} GiB unpacked. Clean it in parts."
        )


def check_nesting(depth: int, where: str) -> None:
    """Refuse a cell that is nested so deeply that readers would overflow their stacks."""
    if depth > MAX_NESTING:
        raise InputError(
            f"{where} nests lists or objects beyond the limit of {MAX_NESTING} levels. Flatten or remove that value."
        )
