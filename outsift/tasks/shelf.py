"""Which files each flow run wrote. `outsift serve` hands out these and no others."""

import json
from pathlib import Path
from uuid import UUID

from outsift.files import replace_file
from outsift.home import home

REVIEW = "review"  # in place of a file's name, the way to the run's review page


def shelve(flow_run_id: str, folder: Path) -> list[str]:
    """Record the files of a finished results folder, and return their names. The files stay where they are."""
    names = sorted(path.name for path in folder.iterdir() if path.is_file())
    replace_file(_record(flow_run_id), json.dumps({"folder": str(folder), "files": names}).encode())
    return names


def shelved_file(flow_run_id: UUID, name: str) -> Path | None:
    """None if the run wrote no such file, or if its folder is gone or now holds another run's results."""
    try:
        record = json.loads(_record(str(flow_run_id)).read_bytes())
        folder = Path(record["folder"])
        is_that_run = str(flow_run_id).encode() in (folder / "summary.json").read_bytes()
    except OSError:
        return None
    return folder / name if is_that_run and name in record["files"] and (folder / name).is_file() else None


def _record(flow_run_id: str) -> Path:
    return home() / "results" / f"{flow_run_id}.json"
