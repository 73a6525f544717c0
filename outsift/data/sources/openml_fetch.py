"""One call to the openml package, run as a program: `KIND KEY SERVER FOLDER TIMEOUT`.

It has a process of its own because importing that package makes folders in the user's home, its calls
configure the root logger, and its requests have no timeout. The answer goes to FOLDER/reply.json.
"""

import json
import os
import sys
import time
from functools import partialmethod
from pathlib import Path
from typing import Any

ATTEMPTS = 3
_DATABASE_BUSY = 107


def main(kind: str, key: str, server: str, folder: Path, timeout: float) -> None:
    """Write the reply, or else the key `refused` or `unreachable` with the cause."""
    private = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR")
    os.environ.update(dict.fromkeys(private, str(folder / "openml")), OPENML_SKIP_PARQUET="true")
    import openml
    import requests

    requests.Session.request = partialmethod(requests.Session.request, timeout=timeout)  # type: ignore[method-assign, assignment]
    openml.config.server = server
    # Its own retries leave out timeouts.
    openml.config.set_retry_policy("human", 1)
    for attempt in range(ATTEMPTS):
        time.sleep(attempt / 2)
        try:
            reply = _ask(openml, kind, key, folder)
            break
        except Exception as error:  # the package lets those of requests, expat and its own parsing through
            reply = _failure(openml, error)
            if "refused" in reply:
                break
    (folder / "reply.json").write_text(json.dumps(reply))


def _ask(openml: Any, kind: str, key: str, folder: Path) -> dict[str, Any]:
    if kind == "suite":
        return {"ids": openml.study.get_suite(key).data or []}
    dataset = openml.datasets.get_dataset(key, download_data=True)
    Path(dataset.data_file).rename(folder / "dataset.arff")
    return {
        "id": dataset.dataset_id,
        "name": dataset.name,
        "target": dataset.default_target_attribute or "",
        "row_id": dataset.row_id_attribute or "",
        "ignore": dataset.ignore_attribute or [],
    }


def _failure(openml: Any, error: Exception) -> dict[str, Any]:
    errors = openml.exceptions
    if isinstance(error, errors.OpenMLServerException) and error.code != _DATABASE_BUSY:
        return {"refused": error.message.removesuffix(" - None")}
    # An unknown name is a plain RuntimeError, and a study that is no suite a plain ValueError.
    if isinstance(error, errors.OpenMLPrivateDatasetError) or type(error) in {RuntimeError, ValueError}:
        return {"refused": str(error)}
    causes = {"Timeout": "no answer in time", "Connection": "no connection", "Hash": "a damaged download"}
    name = type(error).__name__
    return {"unreachable": next((cause for word, cause in causes.items() if word in name), "a faulty reply")}


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]), float(sys.argv[5]))
