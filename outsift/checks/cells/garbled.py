"""Text that was decoded in another encoding than it was written in."""

from collections.abc import Iterator

import pyarrow.compute as pc

from outsift.checks.cells.columns import Levels
from outsift.checks.cells.suspect import Suspect
from outsift.data.cells.parsed import mask, matching, only

# The replacement character, and what UTF-8 looks like when it is read as a Western encoding.
_GARBLED = "\ufffd|[\u0080-\u009f]|[ÃÂ][\u00a0-\u00bf]|â€"
_LOOSE_ACCENT = r"[A-Za-z]\p{Mn}"
_MAX_LOOSE = 0.1  # of the cells; an accent that joins no letter is part of some languages' spelling
_SCORE = 0.9


def find_garbled(column: Levels) -> Iterator[Suspect]:
    beyond_ascii = ~mask(pc.string_is_ascii(column.texts)) & (column.counts > 0)
    if not beyond_ascii.any():
        return
    texts = pc.utf8_normalize(only(column.texts, beyond_ascii), "NFC")
    garbled, loose = matching(texts, _GARBLED), matching(texts, _LOOSE_ACCENT)
    if column.counts[loose].sum() < _MAX_LOOSE * column.counts.sum():
        garbled = garbled | loose
    yield from column.misformed(
        garbled, "with characters that a wrong encoding leaves behind", _SCORE, _decoded
    )


def _decoded(cell: str) -> str | None:
    for encoding in ("cp1252", "latin-1"):
        try:
            return cell.encode(encoding).decode()
        except UnicodeError:
            continue
    return None
