"""From what `reference` names to a baseline: a results folder, a table, a result in memory, or the last good run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from outsift.batches.baseline import FACTS, Baseline
from outsift.config.clean import LAST_RUN, AuditConfig, CleanConfig
from outsift.config.passwords import is_url
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.inputs import RunInput, load_input
from outsift.naming import setting
from outsift.pipeline import run_pipeline
from outsift.report import history
from outsift.report.audit import Audit
from outsift.report.reopening import DECISIONS, reopen, settings_of, summary_in
from outsift.report.summary import Summary
from outsift.review.places import Place
from outsift.sampling import sample_of, standing_in

_NOT_FOR_THE_REFERENCE = {
    "reference",
    "decisions",
    "sheet",
    "query",
    "scheduler",
    "experiment",
    "upload_rows",
    "skip_unchanged",
}
_TOO_LATE = (
    "The reference's table has changed or gone, so the decisions that were made on it after its run are not used. "
    "Apply a review before the table changes."
)


def find_baseline(
    config: CleanConfig, given: Any, schedule: str, target_is_optional: bool
) -> Baseline | None:
    """None for the first run of a series, which has no last one."""
    if isinstance(given, Audit):
        return given.outcome.baseline.agreeing(config).bounded()
    named = history.last_good(config, schedule) if config.reference == LAST_RUN else config.reference
    if named is None:
        return None
    path = Source.parse(named).path if named else None
    if path and (path / "summary.json").exists():
        baseline = _of_results(path).agreeing(config).bounded()
    else:
        baseline = _of_table(config, given, target_is_optional)
    return replace(baseline, path=str(path.absolute()) if path else "")


def _of_table(config: CleanConfig, frame: Any, target_is_optional: bool) -> Baseline:
    own = config.model_dump(include=AuditConfig.model_fields.keys() - _NOT_FOR_THE_REFERENCE)
    try:
        config = AuditConfig.checked(
            **own | {"source": config.reference, "query": config.query * is_url(config.reference)}
        )
        drawn = sample_of(config, None)
        given = load_input(
            config, frame, target_is_optional=target_is_optional, table=drawn[1].table if drawn else None
        )
        return _cleaned(standing_in(given, *drawn) if drawn else given, config)
    except InputError as error:
        raise InputError(
            f"{setting('reference')} names neither a results folder nor a table that can be used. {error}"
        ) from None


def _cleaned(given: RunInput, config: CleanConfig) -> Baseline:
    return run_pipeline(given, config.model_copy(update={"evaluate": False})).baseline.bounded()


def _of_results(folder: Path) -> Baseline:
    """As the run left it, unless a reviewer has decided on more rows since."""
    summary, notes = summary_in(folder), tuple[str, ...]()
    if not summary.n_parts and _reviewed_since(folder, summary):
        try:
            return _cleaned(*reopen(folder)[:2])
        except InputError:
            notes = (_TOO_LATE,)
    if (folder / FACTS).exists():
        return replace(Baseline.load(folder), notes=notes)
    # The first release stored no reference, but its cleaned table and its settings amount to one.
    table = next(folder.glob("cleaned.*"), folder / "cleaned.csv")
    settings = {key: own for key, own in settings_of(summary).items() if key not in ("header_row", "sheet")}
    config = AuditConfig.checked(
        **settings | {"source": str(table), "target": summary.target, "remove": "none"}
    )
    return replace(_cleaned(load_input(config), config), name=summary.name, notes=notes)


def _reviewed_since(folder: Path, summary: Summary) -> bool:
    written = (folder / "summary.json").stat().st_mtime_ns
    source, files = summary.source_file or summary.settings["source"], [folder / DECISIONS]
    if source:
        place = Place.of(Source.parse(source, summary.settings.get("query", "")))
        files = [*place.files(), *place.files(summary.settings["sheet"])]
    return any(file.exists() and file.stat().st_mtime_ns > written for file in files)
