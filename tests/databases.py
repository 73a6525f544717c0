"""Real databases for the tests."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from outsift.service.processes import free_port

# Every way to write it holds the marker, so one search finds them all.
MARKER = "Zq7hunter"
PASSWORD = f"{MARKER}@{MARKER}/?#: {MARKER}"


def in_sqlite(path, **tables):
    with closing(sqlite3.connect(path)) as connection:
        for name, frame in tables.items():
            frame.to_sql(name, connection, index=False)
    return f"sqlite:///{path}"


@contextmanager
def postgresql():
    """The URL of a new server on loopback, which wants a password. It fails if PostgreSQL is not installed."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    assert initdb, "This test needs PostgreSQL's server: apt-get install postgresql, or put initdb on PATH."
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        run(
            "initdb",
            "-Uowner",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "-EUTF8",
            "--no-locale",
            "--no-sync",
        )
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://owner:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
