"""The addresses of the review page. All lie under a secret token, and none leads to a file but the reports."""

import secrets
from collections import Counter
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from outsift.errors import InputError, OutsiftError
from outsift.loop.review import Review
from outsift.report.summary import Summary
from outsift.service.guard import PRIVATE, result_file
from outsift.service.review.answers import MAX_CHANGES, Answers, CellAsked, Change
from outsift.service.review.applying import NewRun
from outsift.service.review.card import card
from outsift.service.review.finding import RowList, Search
from outsift.service.review.pages import HEADERS, fill, notice


class Move(BaseModel):
    """What a key asks for: changes to make or a row to skip, and then the row to show, by default the next."""

    changes: list[Change] = Field([], max_length=MAX_CHANGES)
    skip: int | None = None
    show: int | None = None
    whole: bool = False


class ReviewSite:
    """`token` is in the path, because a cookie would also go to every other port of this machine.

    `ticket` leads to the page once. It is for a browser's command line, which other users can read.
    """

    def __init__(self, review: Review, folder: Path) -> None:
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._review, self._folder, self._summary = review, folder, Summary.read(folder / "summary.json")
        self._answers, self._dataset = Answers(review), review.outcome.given.dataset
        self._list = RowList(review, self._answers)
        self._run: NewRun | None = None
        pages: dict[str, Callable[[], Response]] = {
            "": self._page,
            "review.js": _script,
            "report": lambda: result_file(folder / "report.html"),
            "applied": self._applied,
        }
        calls = {
            "move": _call(Move, self._move),
            "cell": _call(CellAsked, self._answers.cell),
            "list": _call(Search, self._list.page),
            "everything": _call(Search, self._list.everything),
            "progress": _call(Move, lambda _: self._progress()),
            "apply": self._apply,
        }
        routes = [
            Route("/{ticket}", self._enter),
            *(Route(f"/{{token}}/{name}", self._guarded(_get(page))) for name, page in pages.items()),
            *(
                Route(f"/{{token}}/{name}", self._guarded(own), methods=["POST"])
                for name, own in calls.items()
            ),
        ]
        self.app = Starlette(routes=routes, exception_handlers={404: lambda *_: _refusal()})
        card(review, self._answers, None)  # the first card loads the templates and the compiled code

    def _guarded(self, endpoint: "_Endpoint") -> "_Endpoint":
        async def guarded(request: Request) -> Response:
            return await endpoint(request) if _same(request.path_params["token"], self.token) else _refusal()

        return guarded

    async def _enter(self, request: Request) -> Response:
        given = request.path_params["ticket"]
        if _same(given, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
        elif not _same(given, self.token):
            return _refusal()
        return RedirectResponse(f"/{self.token}/", 303, PRIVATE)

    def _page(self) -> Response:
        review = self._review
        page = fill(
            "review.html",
            summary=self._summary,
            dataset=self._dataset,
            card=card(review, self._answers, None),
            progress=self._progress(),
        )
        return Response(page, headers=HEADERS, media_type="text/html")

    def _move(self, move: Move) -> dict[str, Any]:
        taken, name = self._answers.take(move.changes), self._dataset.row_name
        if move.skip is not None:
            self._review.skip(move.skip)
        return {
            "made": [change.model_dump() for change in taken.made],
            "refused": [name(row) for row in taken.refused],
            "card": card(self._review, self._answers, move.show, move.whole),
        }

    def _progress(self) -> str:
        review, decisions = self._review, self._review.decisions
        return fill(
            "progress.html",
            left=review.remaining(),
            answers=Counter(decisions.actions.values()),
            n_answers=len({*decisions.actions, *(row for row, _ in decisions.edits)}),
            n_cells=sum(edit.is_change for edit in decisions.edits.values()),
            noun=self._dataset.kind.noun,
            is_learning=review.is_learning,
            warning=review.source_warning(),
            run=self._run,
        )

    async def _apply(self, _: Request) -> Response:
        if not (self._run and self._run.is_running and self._run.is_current):
            self._run = NewRun(self._review, self._folder, track=bool(self._summary.mlflow.run_id))
        return RedirectResponse("applied", 303, PRIVATE)

    def _applied(self) -> Response:
        if self._run is None:
            return notice("Nothing has been applied yet", "Use the button at the top of the review.", 404)
        if self._run.is_running:
            text = (
                "The table is being cleaned again: your answers stand, and outsift judges the other rows. "
                "The report opens here, in about the time that the first run took."
            )
            return notice("Applying your answers", text, waiting=True)
        if self._run.failure:
            return notice("The new run failed", f"{self._run.failure}\n\nYour answers are still stored.", 500)
        return result_file(self._run.report)


_Endpoint = Callable[[Request], Awaitable[Response]]


def _get(page: Callable[[], Response]) -> _Endpoint:
    async def endpoint(_: Request) -> Response:
        try:
            return await run_in_threadpool(page)
        except OutsiftError as error:
            return notice("The review cannot go on", str(error), 500)

    return endpoint


def _call(model: type[BaseModel], function: Callable[[Any], Any]) -> _Endpoint:
    """JSON in and out. An error's reply is a sentence for the reviewer."""

    async def endpoint(request: Request) -> Response:
        try:
            reply = await run_in_threadpool(function, model.model_validate_json(await request.body()))
        except ValidationError as error:
            problem = error.errors()[0]
            return JSONResponse(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.", 400, PRIVATE)
        except OutsiftError as error:
            return JSONResponse(str(error), 400 if isinstance(error, InputError) else 500, PRIVATE)
        return JSONResponse(reply, headers=PRIVATE)

    return endpoint


def _script() -> Response:
    script = (files(__package__) / "templates" / "review.js").read_bytes()
    return Response(script, headers=PRIVATE, media_type="text/javascript")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _refusal() -> Response:
    text = "Open the whole link that `outsift review` printed. Each start of it makes a new one."
    return notice("This link does not open a review", text, 403)
