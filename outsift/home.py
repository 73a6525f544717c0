"""Where outsift keeps its databases and caches."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """`OUTSIFT_HOME`, or else the platform's user data folder. It may not exist yet."""
    return (
        Path(os.environ.get("OUTSIFT_HOME") or platformdirs.user_data_dir("outsift")).expanduser().resolve()
    )
