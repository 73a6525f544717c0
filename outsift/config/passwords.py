"""Keeping a database's password out of the settings, and so out of everything that is made from them.

A URL loses its secrets as it becomes a setting. The whole URL waits in an environment variable, which only this
process and its children see, until a connection is opened. A password thus goes to no server but its own.
"""

import os
import re
import threading
from typing import Annotated, Any
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, Field

VARIABLE = "OUTSIFT_DATABASES"  # whole URLs, between spaces

_SECRET = "pass|pwd|secret|token|key|credential|odbc_connect"  # in a parameter
_URL = re.compile(r"(\s*[a-zA-Z][\w+:.-]+:/{1,2})(.*)", re.DOTALL)  # `Path` makes one slash of two
_PARAMETERS = re.compile(r"[?;][\w.%-]+=")
_HOST_AND_PATH = re.compile(r"(\[[^\]]*\]|[^:/]*)(:\d*)?(/.*)?", re.DOTALL)
_changing = threading.Lock()


def is_url(source: str) -> bool:
    return (found := _URL.fullmatch(source)) is not None and found[1].endswith("//")


def split_url(text: str) -> tuple[str, str]:
    """The text without its secrets, and with them. Text that is no URL, or holds no secret, is both."""
    if not (found := _URL.fullmatch(text)):
        return text, text
    scheme, rest = found.groups()
    login, place = _split_login(rest)
    user, colon, password = login.partition(":")
    start = parameters.start() if (parameters := _PARAMETERS.search(place)) else len(place)
    pieces = re.split("(?=&)", place[start + 1 :].replace("@", "%40"))
    # A piece without a name is the rest of a password that holds an `&`.
    public = [own for own in pieces if "=" in own and not re.search(_SECRET, unquote(own), re.IGNORECASE)]
    if not colon and "".join(public) == "".join(pieces):
        return text, text
    user, address = user.replace("@", "%40"), f"{'@' * bool(login)}{place[:start]}"
    shown = f"{scheme}{user}{address}{_joined(public)}"
    whole = f"{scheme}{user}{colon}{quote(unquote(password), safe='')}{address}{_joined(pieces)}"
    return shown, re.sub(r"\s", lambda space: quote(space[0]), whole)


def without_secrets(value: Any) -> Any:
    """For showing a value that has not become a setting, with whatever lists and mappings it holds."""
    if isinstance(value, dict):
        return {key: without_secrets(own) for key, own in value.items()}
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return split_url(value)[0] if isinstance(value, str) else value


def hold_secrets(value: Any) -> str:
    """A SOURCE without its secrets, which `with_secrets` gives back in this process and its children."""
    shown, whole = split_url(str(value).strip())
    if shown != whole:
        with _changing:
            os.environ[VARIABLE] = " ".join(dict.fromkeys([whole, *os.environ.get(VARIABLE, "").split()]))
    return shown


def with_secrets(url: str) -> str:
    """The URL as it was last given to `hold_secrets`, or as the user's own variable has it."""
    known = map(split_url, os.environ.get(VARIABLE, "").split())
    return next((whole for shown, whole in known if unquote(shown) == unquote(url)), url)


def _split_login(rest: str) -> tuple[str, str]:
    """People leave `@`, `/` and `?` in a password unescaped, so it ends at the last `@` that is in no parameter."""
    if rest.startswith("/"):  # a file
        return "", rest
    for start in (*(own.start() for own in _PARAMETERS.finditer(rest)), len(rest)):
        login, _, place = rest[:start].rpartition("@")
        if _HOST_AND_PATH.fullmatch(place):
            return login, place + rest[start:]
    login, _, place = rest.rpartition("@")
    return login, place


def _joined(pieces: list[str]) -> str:
    parameters = "".join(pieces).removeprefix("&")
    return f"?{parameters}" if parameters else ""


# Prefect stores what a form sends before any code of ours sees it, so its server must refuse a secret.
_NO_SECRET = rf"(?is)^(?!\s*[\w+:.-]+://?([^/]*:.*@|[^?;]*[?;].*({_SECRET})))"

SourceText = Annotated[
    str,
    # A YAML key without a value gives None, which must be refused and not become a file's name.
    BeforeValidator(lambda value: value if value is None else hold_secrets(value)),
    Field(json_schema_extra={"pattern": _NO_SECRET}),
]
