"""A run on any input: in memory, or else part by part."""

import logging
from typing import Any

from outsift.config.clean import CleanConfig
from outsift.evaluation.retraining import Models
from outsift.inputs import RunInput
from outsift.pipeline import run_pipeline
from outsift.report.audit import Audit
from outsift.report.summary import summarise
from outsift.steps import PLAIN_CALLS, Steps

logger = logging.getLogger(__name__)


def run_audit(
    given: RunInput,
    config: CleanConfig,
    step: Steps = PLAIN_CALLS,
    models: Models | None = None,
    frame: Any = None,
    *,
    will_save: bool = True,
) -> Audit:
    """`frame` is the caller's own table. A run that `will_save` to `config.out` can resume after a kill."""
    if given.whole:
        logger.info("First a sample, and then all %s rows part by part.", f"{sum(given.whole.sizes):,}")
    outcome = run_pipeline(given, config, step, models)
    if given.whole is None:
        return Audit(outcome, summarise(outcome), frame)
    from outsift.large.parts_audit import audit_parts  # loads the templates and the sheet's writer

    return audit_parts(outcome, given.whole, step, will_save)
