"""From a SOURCE, as the user typed it, to a table."""

from dataclasses import replace

from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.names import listing, resolve
from outsift.data.sources.formats.base import Request
from outsift.data.sources.one_file import arrow_request, digest, file_request, read
from outsift.data.sources.packing import Packing
from outsift.data.sources.parts import Parts, whole_table
from outsift.data.sources.sklearn_source import TARGET, bundled_frame
from outsift.data.sources.source import Source
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.naming import setting


def load_table(
    source: str | Source, options: ReadOptions | None = None, columns: ColumnOptions | None = None
) -> Table:
    """Read a file, all parts of a folder or a pattern, a query's rows, `sklearn:NAME`, `openml:ID` or `openml:NAME`.

    With `columns`, wrong names are refused before the cells are read, the target helps to find the sheet and
    the header, and the target, id, group and ignored columns of a text file keep their text (`+1`, `1.10`).
    Settings that hold both kinds of option serve as both.
    """
    columns = columns or (options if isinstance(options, ColumnOptions) else ColumnOptions())
    options = options or ReadOptions()
    source = Source.parse(source, options.query)
    if parts := Parts.find(source, options, columns):
        return whole_table(parts)
    if source.path:
        return read(*file_request(source.path, options, columns))
    if source.kind == "database":
        from outsift.data.sources.database import run_query  # SQLAlchemy is slow to import

        return read(*arrow_request(run_query(source), source.name, options, columns))
    if source.kind == "sklearn":
        frame = bundled_frame(source.key)
        data = frame.to_csv(index=False, lineterminator="\n").encode()
        request = Request(source.key, digest(data), Packing(".csv"), ReadOptions(separator=","), columns)
        return replace(read(data, request), frame=frame, default_target=TARGET)
    return _load_openml(source.key, options, columns)


def _load_openml(key: str, options: ReadOptions, columns: ColumnOptions) -> Table:
    from outsift.data.sources.openml_source import fetch_dataset

    dataset = fetch_dataset(key)
    table = read(*file_request(dataset.path, options, columns))
    targets = dataset.targets(table.frame.columns)
    if len(targets) > 1 and not columns.target:
        raise InputError(
            f"OpenML gives {dataset.name!r} {len(targets)} targets: {listing(targets)}. "
            f"Choose one with {setting('target')}."
        )
    # One of several targets is an answer, like the one that was chosen, and so no feature.
    excluded = {*dataset.excluded, *targets} if len(targets) > 1 else set(dataset.excluded) - set(targets)
    named = resolve(columns, list(table.frame))
    dropped = [name for name in table.frame if name in excluded and name not in named]
    note = f"Nothing is learnt from {listing(dropped)}, which OpenML marks as a row id, a target or not to be used."
    return replace(
        table,
        name=dataset.name,
        frame=table.frame.drop(columns=dropped),
        default_target=targets[0] if len(targets) == 1 else "",
        notes=(*table.notes, note) if dropped else table.notes,
    )
