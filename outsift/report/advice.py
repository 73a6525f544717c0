"""What a person needs first: what was found, which file to use, what is still wrong in it, and what to run next."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outsift.config.clean import LAST_RUN, CleanConfig
from outsift.data.names import folded
from outsift.findings.notes import ANSWERS, ask
from outsift.naming import as_flag
from outsift.report.summary import Summary
from outsift.report.wording import count, joined, kind_counts, models_of, test_facts

_COLUMNS_NAMED = 8
_NOT_REPEATED = ("source", "out", "decisions", "skip_unchanged")
_ROLE_WORDS = {"leak": "gives the label away", "id": "an id", "group": "groups the rows", "time": "the time"}
_LEARNT_FROM = ("target", "feature", "text", "embedding", "prediction")
_USELESS = ("empty", "the same in every row", "lists, records or bytes")


@dataclass(frozen=True)
class NextStep:
    when: str
    command: str


@dataclass(frozen=True)
class Advice:
    """It holds settings and aggregates, and no cell."""

    facts: tuple[str, ...]
    question: str
    steps: tuple[NextStep, ...]


def advice(summary: Summary) -> Advice:
    """`summary.folder` is "" for results that have not been written."""
    aside = _set_aside(summary)
    facts = (
        _which_file(summary),
        _still_wrong(summary),
        _suspect_cells(summary),
        _columns_sentence(summary, aside),
        *test_facts(summary),
    )
    question = ask(summary.target, summary.noun) if summary.question else ""
    return Advice(tuple(filter(None, facts)), question, tuple(_steps(summary, aside)))


def _which_file(summary: Summary) -> str:
    cleaned, removed = (
        f"{name}{summary.suffix}" if summary.folder else f"the result's `{name}`"
        for name in ("cleaned", "removed")
    )
    changed = {
        summary.noun: summary.n_relabelled,
        "other cell" if summary.n_relabelled else "cell": summary.n_edited,
    }
    corrected = joined([count(n, noun) for noun, n in changed.items() if n])
    if not summary.n_removed and not corrected:
        vetoed = f", because {models_of(summary)} did worse without them" * (
            summary.verdict == "hurts" and summary.settings["remove"] == "auto"
        )
        if summary.n_cells:
            return f"No row was removed{vetoed}, and no cell changed: {cleaned} is the same as your table."
        return f"No row was removed{vetoed}. Go on using your own table: {cleaned} has the same rows."
    mended = f", with {corrected} corrected" * bool(corrected)
    rest = f" The other {summary.n_removed:,} are in {removed}." * (summary.n_removed > 1)
    one = f" The other one is in {removed}." * (summary.n_removed == 1)
    kept = summary.n_rows - summary.n_removed
    return f"Use {cleaned}: it has {kept:,} of the {summary.n_rows:,} rows{mended}.{rest}{one} Your table is unchanged."


def _still_wrong(summary: Summary) -> str:
    if left := kind_counts(summary.kinds_left, summary.noun):
        return f"Still in it, and worth a look: {left}."
    return "No flagged row is left in it." * (summary.n_flagged > 0 and not summary.n_decided)


def _suspect_cells(summary: Summary) -> str:
    named = [f"{name} ({n:,})" for name, n in list(summary.suspect_cells.items())[:_COLUMNS_NAMED]]
    more = [f"{len(summary.suspect_cells) - len(named):,} more"] * (len(summary.suspect_cells) > len(named))
    where = "cells.parquet" if summary.folder else "the result's `cells`"
    return f"Suspect cells, in {where}: {joined(named + more)}. A cell changes only when you say so." * bool(
        named
    )


def _set_aside(summary: Summary) -> list[str]:
    """The columns that outsift chose not to learn from, leaks first."""
    given = set(
        map(
            folded, [*(summary.settings[key] for key in ("id", "group", "time")), *summary.settings["ignore"]]
        )
    )
    names = [
        name
        for name, role in summary.columns.items()
        if role not in _LEARNT_FROM and folded(name) not in given
    ]
    return sorted(names, key=lambda name: (summary.columns[name] != "leak", _is_useless(summary, name)))


def _is_useless(summary: Summary, name: str) -> bool:
    return summary.column_notes.get(name) in _USELESS


def _columns_sentence(summary: Summary, aside: list[str]) -> str:
    named = [
        f"{name} ({_ROLE_WORDS.get(summary.columns[name]) or summary.column_notes.get(name, 'ignored')})"
        for name in aside[:_COLUMNS_NAMED]
    ]
    more = [f"{len(aside) - _COLUMNS_NAMED:,} more"] * (len(aside) > _COLUMNS_NAMED)
    return f"Set aside, and not learnt from: {joined(named + more)}." * bool(aside)


def _typed_folder(summary: Summary) -> str:
    """The results folder for a command: from the working folder, if the source was named from there too."""
    folder, source = Path(summary.folder), Path(summary.settings["source"] or "/").expanduser()
    is_near = not source.is_absolute() and folder.is_relative_to(Path.cwd())
    return str(folder.relative_to(Path.cwd()) if is_near else folder)


def _steps(summary: Summary, aside: list[str]) -> Iterator[NextStep]:
    if summary.question:
        effect = f", so remove the {count(summary.n_held, 'row')} most in doubt" * bool(summary.n_held)
        yes, no = ANSWERS[summary.noun]
        yield NextStep(f"Yes, {yes}{effect}:", _command(summary, labels="judged"))
        yield NextStep(f"No, {no}:", _command(summary, labels="observed"))
    if summary.n_undecided and summary.folder:
        which = "worst of the " * bool(summary.n_parts) + count(summary.n_undecided, "flagged row")
        when = f"To check the {which} yourself, in your browser:"
        yield NextStep(when, _line(["outsift", "review", _as_path(_typed_folder(summary))]))
        sheet = str(Path(_typed_folder(summary), "review.xlsx"))
        yield NextStep("Or fill in review.xlsx, and then:", _command(summary, decisions=sheet))
    doubtful = [name for name in aside if summary.columns[name] != "id" and not _is_useless(summary, name)]
    if doubtful and not summary.reference:
        when = f"If {doubtful[0]} is an honest feature, learn from it (likewise for any other column):"
        yield NextStep(when, _command(summary, use=[*summary.settings["use"], doubtful[0]]))


def _command(summary: Summary, **changes: Any) -> str:
    """This run again, with some settings changed: for a shell, or in Python if any input came from there."""
    fields, source = CleanConfig.model_fields, summary.settings["source"]
    settings = {
        key: value
        for key, value in summary.settings.items()
        if key in fields and key not in _NOT_REPEATED and value != fields[key].default
    } | changes
    if settings.get("reference") == LAST_RUN and summary.reference_path:  # by now that would be this very run
        settings["reference"] = summary.reference_path
    if not source or summary.arrays:
        words = [f"{key}={value!r}" for key, value in settings.items()]
        words += [f"{key}={key}" for key in summary.arrays]
        words += ["reference=reference"] * bool(summary.reference and "reference" not in settings)
        return f"outsift.audit({repr(source) if source else 'table'}, {', '.join(words)})"
    words = ["outsift", "clean", _as_path(source)]
    for key, value in (settings | ({} if summary.mlflow.run_id else {"track": False})).items():
        words += _flags(key, value)
    return _line(words)


def _as_path(name: str) -> str:
    """So that it is not taken for a flag."""
    return f"./{name}" if name.startswith("-") else name


def _line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _flags(key: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [as_flag(key if value else f"no_{key}")]
    if isinstance(value, list):
        return [word for each in value for word in _flags(key, each)]
    return [f"{as_flag(key)}={value}"] if str(value).startswith("-") else [as_flag(key), str(value)]
