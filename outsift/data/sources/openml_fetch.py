"""One fetch from OpenML, run as a program: `KIND KEY SERVER FOLDER TIMEOUT`. The answer goes to FOLDER/reply.json.

The openml package needs a process of its own. On import it makes folders in the user's home and takes up their
API key, which it would send to any server. Its calls give the root logger a handler, its settings are global, and
its requests have no timeout, so that only the end of the process ends one that stalls.
"""

import hashlib
import json
import os
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ATTEMPTS = 3
_DATABASE_BUSY = 107
_ABSENT = {401, 403, 404, 410}


def main(kind: str, key: str, server: str, folder: Path, timeout: float) -> None:
    """Write the reply, or else the key `refused`, `faulty` or `unreachable` with the cause."""
    private = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR")
    os.environ.update(dict.fromkeys(private, str(folder / "openml")))
    import openml

    openml.config.server = server
    openml.config.set_retry_policy("human", 1)  # its own retries leave out timeouts
    threads = ThreadPoolExecutor(ATTEMPTS)
    for attempt in range(ATTEMPTS):
        time.sleep(attempt / 2)
        try:
            reply = threads.submit(_describe, openml, kind, key).result(timeout)
            if kind == "dataset" and not _download(reply.pop("url"), reply.pop("md5"), folder, timeout):
                reply = {"faulty": "a damaged download"}
                continue
            break
        except Exception as error:  # the package lets those of requests, expat and its own parsing through
            reply = _failure(openml, error)
            if "refused" in reply:
                break
    (folder / "reply.json").write_text(json.dumps(reply))


def _describe(openml: Any, kind: str, key: str) -> dict[str, Any]:
    if kind == "suite":
        return {"ids": openml.study.get_suite(key).data or []}
    dataset = openml.datasets.get_dataset(key, download_data=False)
    return {
        "id": dataset.dataset_id,
        "name": dataset.name,
        "target": dataset.default_target_attribute or "",
        "row_id": dataset.row_id_attribute or "",
        "ignore": dataset.ignore_attribute or [],
        "url": dataset.url,
        "md5": dataset.md5_checksum,
    }


def _download(url: str, md5: str | None, folder: Path, timeout: float) -> bool:
    """Whether the file came whole. The package's own download refuses any that is not in UTF-8."""
    import requests

    response = requests.get(url, timeout=timeout)
    response.raise_for_status()
    (folder / "dataset.arff").write_bytes(response.content)
    return md5 in {None, hashlib.md5(response.content, usedforsecurity=False).hexdigest()}


def _failure(openml: Any, error: Exception) -> dict[str, Any]:
    errors, name = openml.exceptions, type(error).__name__
    if "Timeout" in name or name in {"ConnectionError", "ProxyError", "SSLError"}:
        return {"unreachable": "no answer in time" if "Timeout" in name else "no connection"}
    if isinstance(error, errors.OpenMLServerException):
        return {
            "faulty" if error.code == _DATABASE_BUSY else "refused": error.message.removesuffix(" - None")
        }
    # An unknown name is a plain RuntimeError, and a study that is no suite a plain ValueError.
    if isinstance(error, errors.OpenMLPrivateDatasetError) or type(error) in {RuntimeError, ValueError}:
        return {"refused": str(error)}
    # The package trips over a server's error page in several ways, and most of its errors drop the status.
    for frame, _ in traceback.walk_tb(error.__traceback__):
        response = frame.f_locals.get("response")
        if response is not None and (status := getattr(response, "status_code", 200)) != 200:
            return {"refused" if status in _ABSENT else "faulty": f"HTTP {status} for {response.url}"}
    return {"faulty": "a reply that cannot be read"}


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]), float(sys.argv[5]))
    os._exit(0)  # without waiting for a stalled thread
