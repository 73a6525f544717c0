"""Keeping users' text from being taken for a command."""

import re

# Control characters, line separators, the marks that reverse the text after them, and the lone surrogates
# that stand for a file name's undecodable bytes. Joiners and the like stay: some scripts are spelt with them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]+")


def printable(text: str) -> str:
    r"""One line that is safe to show in a terminal or as a run's name: the escape character becomes `\x1b`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(text: str) -> str:
    """A CSV cell that a spreadsheet will not run: `=1+1` gets a leading apostrophe, and `-1` stays a number."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
