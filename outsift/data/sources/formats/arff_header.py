"""The declarations of an ARFF file, and its rules for quoting."""

import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from outsift.data.names import listing
from outsift.data.sources.formats.new_cells import NewCell
from outsift.errors import InputError

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = re.compile(rf"\s*((?:{QUOTED})(?=\s*,)|[^,]*?)\s*,", re.S)
_ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.*)", re.I | re.S)
_BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%\s]|\s(?!%)|%)*+", re.S)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ISO = "%Y-%m-%dT%H:%M:%S"  # of a date whose declaration has no pattern
_JAVA_DATE = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "H": "%H", "h": "%I",
    "m": "%M", "s": "%S", "S": "%f", "a": "%p", "EEEE": "%A", "E": "%a", "Z": "%z", "z": "%z", "X": "%z",
}  # fmt: skip


@dataclass(frozen=True)
class Attribute:
    """`levels` are a nominal attribute's, as written; `pattern` is a date's, in strftime's notation."""

    name: str
    kind: Literal["numeric", "nominal", "string", "date"]
    levels: tuple[str, ...] = ()
    pattern: str = ""

    def written(self, cell: NewCell) -> str:
        """The cell as a row holds it. Raises `ValueError` for what the declaration rules out."""
        if not cell.text:
            return "?"
        if self.kind == "string":
            return _quote(cell.text)
        if self.kind == "nominal":
            levels = {unquote(level): level for level in self.levels}
            if cell.text not in levels:
                raise ValueError(f"its declared values are {listing(list(levels))}")
            return levels[cell.text]
        if self.kind == "numeric" and cell.is_number:
            return cell.plain
        if self.kind == "date" and isinstance(time := cell.value, pd.Timestamp):
            pattern = _ISO if self.pattern == "ISO8601" else self.pattern
            in_utc = time.tz_convert("UTC") if time.tz else time.tz_localize("UTC")
            return _quote(in_utc.strftime(pattern.replace("%f", f"{time.microsecond // 1000:03}")))
        raise ValueError(f"it is declared as {self.kind}")


def attribute(line: str, where: str) -> Attribute:
    """Read one `@attribute` declaration."""
    match = _ATTRIBUTE.match(without_comment(line))
    name, kind = (unquote(match[1]), match[2].strip()) if match else ("", "")
    word = re.split(r"\W", kind.lower())[0]
    if kind.startswith("{") and kind.endswith("}"):
        return Attribute(name, "nominal", tuple(level for level in values(kind[1:-1]) if level) or ("?",))
    if word in {"numeric", "real", "integer"}:
        return Attribute(name, "numeric")
    if word == "string":
        return Attribute(name, "string")
    if word == "date":
        return Attribute(name, "date", pattern=_strftime(unquote(kind[4:].strip())))
    raise InputError(
        f"{where} declares {name!r} as {kind[:40]!r}. Only numeric, nominal, string and date attributes "
        "make a flat table: convert or remove it."
    )


def without_comment(line: str) -> str:
    """The line, trimmed, up to a % that follows a space outside quotes."""
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def values(text: str) -> list[str]:
    """Split at commas outside quotes. The values keep their quotes."""
    return _VALUE.findall(text + ",")


def unquote(value: str) -> str:
    """The text that a value stands for."""
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\([nrt\\'\"%])", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])


def _quote(text: str) -> str:
    if re.fullmatch(r"[\w.:+-]+", text):
        return text
    letters = {char: letter for letter, char in _ESCAPES.items()}
    return "'" + re.sub(r"[\n\r\t\\'\"%]", lambda match: "\\" + letters.get(match[0], match[0]), text) + "'"


def _strftime(java: str) -> str:
    def field(match: re.Match[str]) -> str:
        return match[1] or _JAVA_DATE.get(match[0]) or _JAVA_DATE.get(match[2], match[0])

    return re.sub(r"'([^']+)'|([A-Za-z])\2*", field, java) or "ISO8601"
