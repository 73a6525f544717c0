"""Pages from templates. Whatever a template prints is escaped, so users' text stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from outsift.report.wording import count, points
from outsift.version import VERSION


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("outsift.report"),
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
