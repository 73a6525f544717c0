"""The command line. Each command imports what it needs late, so that help and refusals are quick."""

import io
import os
import signal
import sys
import traceback
from importlib import import_module

from outsift.cli.arguments import parse
from outsift.errors import OutsiftError
from outsift.garbage import collecting_rarely, return_large_arrays, skip_last_collection
from outsift.naming import as_flag, naming_settings
from outsift.text import printable


def main(argv: list[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    _let_streams_take_any_text()
    skip_last_collection()
    return_large_arrays()
    # By default this signal ends Python at once, and would leave half-written results behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with naming_settings(as_flag), collecting_rarely():
            command, config = parse(argv)
            import_module(f"outsift.cli.{command}").run(config)
    except OutsiftError as error:
        _complain(f"outsift: {error}")
        return error.exit_code
    except KeyboardInterrupt:
        _complain("outsift: interrupted.")
        return 130
    except OSError as error:
        _complain(f"outsift: {error}")
        return 1
    except Exception:
        from outsift.environment import redacted

        _complain(f"{redacted(traceback.format_exc())}\noutsift: a step failed; see above.")
        return 1
    return 0


def _let_streams_take_any_text() -> None:
    """On Windows a pipe gets a code page, which lacks most letters. An encoding that the user chose stays."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def _complain(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)
