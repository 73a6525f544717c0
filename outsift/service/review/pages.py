"""The review's HTML. It imports none of the numerics, because Prefect's server shows its notices too."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from outsift.service.guard import PRIVATE

HEADERS = PRIVATE | {
    # No inline script runs, so a cell could do nothing even if it were not escaped.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; form-action 'self'; "
    "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("outsift.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment


def fill(template_name: str, **context: Any) -> str:
    """Whatever a template prints is escaped."""
    return _environment().get_template(template_name).render(**context)


def notice(title: str, text: str, status: int = 200, *, waiting: bool = False) -> HTMLResponse:
    """A page of one message. While `waiting`, it asks for its address again each second."""
    return HTMLResponse(fill("notice.html", title=title, text=text, waiting=waiting), status, HEADERS)
