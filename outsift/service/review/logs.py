"""Reading what a command that the page started has printed."""

from pathlib import Path

from outsift.environment import redacted

_LAST_LINES = 6


def complaint_in(log: Path) -> str:
    """The message with which it failed, or the end of its traceback."""
    text = log.read_text(encoding="utf-8", errors="replace").strip()
    _, found, message = f"\n{text}".rpartition("\noutsift: ")
    is_whole = found and "Traceback" not in text
    return redacted(message if is_whole else "\n".join(text.splitlines()[-_LAST_LINES:]))
