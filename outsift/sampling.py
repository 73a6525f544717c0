"""The input of a run on parts: a sample that stands in for the table."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.config.table import ColumnOptions
from outsift.data.cells.conventions import Conventions
from outsift.data.columns.roles import infer_dataset
from outsift.data.names import resolve
from outsift.data.sources.parts import Parts, Sample, draw_sample
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.inputs import RunInput, Whole

if TYPE_CHECKING:
    from outsift.batches.baseline import Baseline

_PILOT_ROWS = 20_000
_FEW_VALUES = 200  # of a target that may hold classes


def sample_of(config: CleanConfig, baseline: "Baseline | None") -> tuple[Parts, Sample] | None:
    """None unless the source is a folder or a pattern. It is as large as a baseline, or else the whole table."""
    if not config.source or not (
        parts := Parts.find(Source.parse(config.source), config, ColumnOptions() if baseline else config)
    ):
        return None
    from outsift.batches.baseline import room_for  # which a refusal of a file should not wait for

    if baseline:
        stated = Conventions.stated(config) | baseline.dataset.spec.conventions
        parts = replace(
            parts, options=config.model_copy(update={key: own for key, own in vars(stated).items() if own})
        )
    first = parts.first()
    pilot, size = first.frame[:_PILOT_ROWS], room_for(first.frame)
    if baseline:  # the sample only shows the drift, for which it must be an even one
        if (target := baseline.dataset.target) in pilot:
            parts = replace(parts, columns=ColumnOptions(target=target))
        return parts, draw_sample(parts, size, config.seed)
    named = {option: name for name, option in resolve(config, list(pilot)).items()}
    target = "" if config.no_target else named.get("target", first.default_target)
    may_be_classes = config.task == "auto" and target and pilot[target].nunique() <= _FEW_VALUES
    classes = target if config.task == "classes" or may_be_classes else ""
    return parts, draw_sample(
        parts, size, config.seed, classes, named.get("group") or _group(pilot, target, config)
    )


def standing_in(given: RunInput, parts: Parts, sample: Sample) -> RunInput:
    """A decision that finds no row in the sample may find one in another part, so it has not lapsed."""
    if len(sample.positions) == sample.n_rows:
        return given
    return replace(
        given,
        dataset=replace(given.dataset, index=pd.Index(sample.positions + 1)),
        reviewed=replace(given.reviewed, matched=replace(given.reviewed.matched, lapsed=())),
        whole=Whole(parts, sample.sizes),
    )


def _group(pilot: pd.DataFrame, target: str, config: CleanConfig) -> str:
    """As the first rows show it. In an even sample, the rows of a group would seldom meet."""
    options = config.model_copy(update={"target": "", "no_target": True, "task": "auto", "predictions": []})
    with suppress(InputError):  # the sample will show whether the table is at fault
        roles = infer_dataset(pilot.drop(columns=[target] * bool(target)), options).spec.roles
        return next((name for name, role in roles.items() if role == "group"), "")
    return ""
