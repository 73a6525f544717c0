"""Flags, made from the settings' own fields so that the two cannot drift apart."""

import argparse
import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from outsift.config.base import Settings
from outsift.config.clean import CleanCommand
from outsift.config.passwords import without_secrets
from outsift.config.review import ReviewConfig
from outsift.config.serve import ServeConfig
from outsift.config.study import StudyConfig
from outsift.errors import InputError
from outsift.naming import as_flag
from outsift.version import VERSION

_METAVARS = {
    **dict.fromkeys(("target", "id", "group", "time", "ignore", "use", "predictions", "embeddings"), "COL"),
    **dict.fromkeys(("out", "data_dir"), "DIR"),
    "classifiers": "NAME",
    "decisions": "FILE",
    "fail_above": "5%",
    "labels": "auto|judged|observed",
    "metric": "NAME",
    "query": "SQL",
    "reference": "RESULTS|TABLE|last",
    "test": "TABLE",
    "remove": "auto|5%|none",
    "scheduler": "ADDRESS",
    "task": "auto|classes|numbers",
    "weights": "1,1,1",
    "work_pool": "NAME",
}


def parse(argv: list[str] | None) -> tuple[str, Settings]:
    """The command's name and its settings: the flags, laid over the YAML file."""
    parser = argparse.ArgumentParser(
        prog="outsift",
        description="Find the wrong rows and cells of a table, say why, and test whether cleaning helps.",
    )
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    clean = _add_command(
        commands, "clean", CleanCommand, [name for name in CleanCommand.model_fields if name != "source"]
    )
    clean.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="A file, a folder, a 'quoted/*.pattern', a database's URL, openml:37 or sklearn:wine.",
    )
    clean.add_argument(
        "--config", type=Path, metavar="FILE", help="YAML with any of these settings. Flags win."
    )

    review = _add_command(commands, "review", ReviewConfig, ["port"])
    review.add_argument("results", metavar="RESULTS", help=ReviewConfig.model_fields["results"].description)

    study = _add_command(
        commands, "study", StudyConfig, ["data_dir", "out", "scheduler", "seed", "cache_days", "experiment"]
    )
    study.add_argument(
        "config", nargs="?", type=Path, default=None, metavar="CONFIG", help="YAML settings. Flags win."
    )

    serve = _add_command(
        commands, "serve", ServeConfig, ["prefect_port", "mlflow_port", "max_runs", "work_pool"]
    )
    serve.add_argument(
        "config", nargs="?", type=Path, default=None, metavar="CONFIG", help="YAML with schedules."
    )

    known, unknown = parser.parse_known_args(argv)
    if unknown:
        hint = " The column of labels is given with --target." * unknown[0].startswith(("--label", "--class"))
        hint += " Put a pattern of files in quotes." * os.path.isfile(unknown[0])  # noqa: PTH113
        word = without_secrets(unknown[0].partition("=")[0] if unknown[0].startswith("-") else unknown[0])
        raise InputError(
            f"Unknown argument {word!r}.{hint} `outsift {known.command} --help` lists the flags."
        )
    values = vars(known)
    command, model, file = values.pop("command"), values.pop("model"), values.pop("config", None)
    if command == "clean" and not (file or "source" in values):
        raise InputError("Name the table to clean, as in: outsift clean data.csv --target label")
    return command, model.from_yaml(file, **values)


def _add_command(
    commands: Any, name: str, model: type[Settings], fields: Iterable[str]
) -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = commands.add_parser(
        name,
        help=model.__doc__,
        description=model.__doc__,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    command.set_defaults(model=model)
    for field in fields:
        command.add_argument(as_flag(field), dest=field, **_flag(model, field))
    return command


def _flag(model: type[Settings], name: str) -> dict[str, Any]:
    """Values stay text here. The model converts and checks them, as it does those from YAML and the form."""
    field, schema = model.model_fields[name], _schema(model)[name]
    words = [field.description or ""]
    if choices := schema.get("items", schema).get("enum"):
        words.append(f"One of: {', '.join(filter(None, choices))}.")
    if field.default and field.annotation is not bool:
        default = field.default
        words.append(f"Default: {', '.join(default) if isinstance(default, list) else default}.")
    flag: dict[str, Any] = {"metavar": _METAVARS.get(name, "N" if field.annotation is int else None)}
    if field.annotation is bool:
        flag = {"action": "store_true" if name.startswith("no_") else argparse.BooleanOptionalAction}
    elif schema.get("type") == "array":
        flag["action"] = "append"
        words.append("Repeat the flag for more.")
    return flag | {"help": " ".join(words).replace("%", "%%")}


@functools.cache
def _schema(model: type[Settings]) -> dict[str, Any]:
    return dict(model.model_json_schema()["properties"])
