"""The command line. Each command imports what it needs late, so that help and refusals are quick."""

import sys
import traceback
from importlib import import_module

from outsift.cli.arguments import as_flag, parse
from outsift.errors import OutsiftError
from outsift.naming import naming_settings


def main(argv: list[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    try:
        with naming_settings(as_flag):
            command, config = parse(argv)
            import_module(f"outsift.cli.{command}").run(config)
    except OutsiftError as error:
        print(f"outsift: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("outsift: interrupted.", file=sys.stderr)
        return 130
    except OSError as error:
        print(f"outsift: {error}", file=sys.stderr)
        return 1
    except Exception:
        from outsift.environment import redacted

        print(f"{redacted(traceback.format_exc())}\noutsift: a step failed; see above.", file=sys.stderr)
        return 1
    return 0
