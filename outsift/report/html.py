"""Pages from templates. Whatever a template prints is escaped, so users' text stays text."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket

from outsift.report.wording import count, points
from outsift.version import VERSION


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling a page takes longer than filling it, so the code is kept where Python keeps this module's."""

    def __init__(self) -> None:
        folder = Path(__file__).with_name("__pycache__")
        super().__init__(str(folder), f"%s.outsift-{VERSION}.jinja-{jinja2.__version__}")

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # the installation may be read-only
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("outsift.report"),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"thousands": "{:,}".format, "percent": "{:.1%}".format, "points": points}
    environment.globals |= {"count": count, "version": VERSION}
    return environment


def render(template_name: str, **context: Any) -> str:
    """Fill a template of outsift/report/templates. One that extends base.html makes a whole, offline page."""
    return _environment().get_template(template_name).render(**context)
