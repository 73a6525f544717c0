"""`outsift review` as a real process."""

import re
import subprocess
from contextlib import contextmanager

from tests.processes import OUTSIFT


@contextmanager
def reviewing(results, *arguments):
    """Yields the process and the link that it prints."""
    command = [*OUTSIFT, "review", str(results), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.fullmatch(r"Review: +(http://127\.0\.0\.1:\S+)\n", process.stdout.readline())[1]
        finally:
            process.terminate()
