"""`clean` from its source to its files, without the cost of a server."""

from functools import partial

import pandas as pd

from outsift import audit

read_excel = partial(pd.read_excel, engine="openpyxl")


def clean(source, folder, evaluate=False, **settings):
    """Write the results into `folder`, and return the findings and the summary."""
    result = audit(source, evaluate=evaluate, out=folder, **settings)
    return result.outcome.findings, result.summary
