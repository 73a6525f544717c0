"""The `outsift` command as a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager

OUTSIFT = [sys.executable, "-m", "outsift"]


def new_user(home):
    """The environment of a user whose state is in `home`, and who has named no server."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT_", "MLFLOW_", "OUTSIFT_OWN"))}
    return kept | {"OUTSIFT_HOME": str(home)}


def outsift(*arguments, cwd, env=None):
    """Run it to its end, by default with its home in `cwd`."""
    env = env or new_user(cwd / "home")
    return subprocess.run(
        [*OUTSIFT, *arguments], cwd=cwd, env=env, capture_output=True, text=True, check=False
    )


@contextmanager
def running(command, folder):
    """A process that ends with the block at the latest. Its home and its output.txt are in `folder`."""
    folder.mkdir(exist_ok=True)
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=new_user(folder / "home"), stdout=output, stderr=output
        )
    with process:
        try:
            yield process
        finally:
            process.kill()
