"""Datasets and suites from OpenML. Each is fetched once, and then works offline."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outsift.data.sources import openml_fetch
from outsift.errors import InputError, OutsiftError
from outsift.files import replace_file
from outsift.home import home

SERVER = "https://www.openml.org"
TIMEOUT_SECONDS = 20.0  # for a description, and of silence in a download
DEADLINE_SECONDS = 1800.0  # for one whole fetch


@dataclass(frozen=True)
class OpenMLDataset:
    """The cached ARFF file, and what OpenML says of its columns."""

    name: str
    path: Path
    target: str  # several have commas between them
    excluded: tuple[str, ...]  # the row id and the attributes to ignore

    def targets(self, columns: Container[str]) -> list[str]:
        """Those that the file has."""
        names = [self.target] if self.target in columns else _names(self.target)
        return [name for name in names if name in columns]


def fetch_dataset(key: str) -> OpenMLDataset:
    """By id, or by name, which stands for the oldest active version."""
    reply = _cached("dataset", key)
    ignored = [name for entry in reply["ignore"] for name in (entry.strip("\"' "), *_names(entry))]
    return OpenMLDataset(reply["name"], _data_file(reply), reply["target"], (reply["row_id"], *ignored))


def suite_ids(suite: str) -> list[int]:
    """The ids of the datasets in a benchmark suite, such as `99` or `OpenML-CC18`."""
    return list(_cached("suite", str(suite))["ids"])


def _names(listed: str) -> list[str]:
    return [name.strip("\"' ") for name in listed.split(",")]


def _server() -> str:
    server = (os.environ.get("OUTSIFT_OPENML_SERVER") or SERVER).rstrip("/")
    return server if "/api/" in server else f"{server}/api/v1/xml"


def _cache() -> Path:
    """Ids mean different things on different servers."""
    return home() / "openml" / hashlib.sha256(_server().encode()).hexdigest()[:12]


def _data_file(reply: dict[str, Any]) -> Path:
    return _cache() / f"dataset-{reply['id']}.arff"


def _cached(kind: str, key: str) -> dict[str, Any]:
    if not re.fullmatch(r"\w[\w.(),+-]{0,127}", key, re.ASCII):
        raise InputError(f"{key!r} is no OpenML id or name. Write it like openml:37 or openml:diabetes.")
    entry = _cache() / f"{kind}-{key}.json"
    if entry.exists():
        reply: dict[str, Any] = json.loads(entry.read_bytes())
        if kind == "suite" or _data_file(reply).exists():
            return reply
    # Nothing enters the cache until it is whole, and nothing there is ever deleted.
    with tempfile.TemporaryDirectory(prefix="outsift-") as scratch:
        reply = _fetch(kind, key, Path(scratch))
        if kind == "dataset":
            replace_file(_data_file(reply), (Path(scratch) / "dataset.arff").read_bytes())
            replace_file(entry.with_name(f"dataset-{reply['id']}.json"), json.dumps(reply).encode())
        replace_file(entry, json.dumps(reply).encode())
    return reply


def _fetch(kind: str, key: str, folder: Path) -> dict[str, Any]:
    # -P keeps the script's folder, whose modules could shadow the standard library's, off the path.
    program = [sys.executable, "-P", openml_fetch.__file__]
    command = [*program, kind, key, _server(), str(folder), str(TIMEOUT_SECONDS)]
    try:
        subprocess.run(command, capture_output=True, check=True, text=True, timeout=DEADLINE_SECONDS)
        reply: dict[str, Any] = json.loads((folder / "reply.json").read_bytes())
    except subprocess.TimeoutExpired:
        reply = {"unreachable": "no answer in time"}
    except subprocess.CalledProcessError as error:
        raise OutsiftError(f"The openml package failed: {error.stderr.strip()[-300:]}") from None
    if "refused" in reply:
        raise InputError(
            f"OpenML has no {kind} {key!r} to give: {reply['refused'].rstrip('.')}. Check the id or the name."
        )
    if "faulty" in reply:
        raise OutsiftError(
            f"OpenML at {_server()} answers, but fails to give the {kind} {key!r} ({reply['faulty']}). "
            "Try again later, or give a file instead."
        )
    if "unreachable" in reply:
        raise OutsiftError(
            f"Cannot reach OpenML at {_server()} ({reply['unreachable']}), and the {kind} {key!r} is not in "
            "the cache. If you are offline, try again when connected, or give a file instead."
        )
    return reply
