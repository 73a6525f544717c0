"""Review sheets that decide on any rows, flagged or not, and what a run then makes of them."""

import pandas as pd

from outsift.config.clean import AuditConfig
from outsift.inputs import load_input
from outsift.review.row_index import RowIndex


def given_to(table, target="label", **settings):
    """What a run on this path or DataFrame starts from."""
    source, frame = ("", table) if isinstance(table, pd.DataFrame) else (str(table), None)
    settings = {name: str(value) for name, value in settings.items()}
    return load_input(AuditConfig(source=source, target=target, **settings), frame)


def sheet_for(table, actions, path, **settings):
    """`actions` maps a position to keep, remove or a new label."""
    given = given_to(table, **settings)
    origin, rows = given.reviewed.origin, list(actions)
    is_label = [action not in ("keep", "remove") for action in actions.values()]
    sheet = pd.DataFrame({"decision": actions.values(), "new_label": actions.values()})
    sheet.assign(
        decision=sheet.decision.mask(is_label, "relabel"),
        new_label=sheet.new_label.where(is_label, ""),
        id="" if given.dataset.ids is None else given.dataset.ids[rows],
        outsift_origin=origin.to_json(),
        outsift_key=[str(key) for key in RowIndex(given.table, origin.basis).keys(rows)],
    ).to_csv(path, index=False)
    return path


def decide_on(source, actions, **settings):
    """Store the decisions for a file."""
    sheet = sheet_for(source, actions, source.with_name("sheet.csv"), **settings)
    given_to(source, decisions=sheet, **settings).reviewed.store()


def outcome(table, **settings):
    """The action by position, and why the other decisions are not applied."""
    matched = given_to(table, **settings).reviewed.matched
    return dict(matched.actions), [lapsed.why for lapsed in matched.lapsed]
