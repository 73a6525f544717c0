"""The settings of `clean`, and the parts of them that the Python API takes."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from outsift.config.base import Settings, listed, lowered
from outsift.config.detectors import DETECTORS, known_detector
from outsift.config.passwords import SourceText, is_url
from outsift.config.table import ColumnOptions, ReadOptions
from outsift.config.values import Weighting, parse_share
from outsift.errors import InputError
from outsift.naming import setting


def _weights(value: Any) -> str:
    if isinstance(value, int):
        # YAML reads 010 as the number 8 and 001 as 1, so the digits that were typed are lost.
        if not 100 <= value <= 999:
            raise InputError('Put the weights in quotes, as in "001", or write them as 0,0,1.')
        value = str(value)
    Weighting.parse(value)
    return value if isinstance(value, str) else ",".join(map(str, value))


def _removal(value: str) -> str:
    value = value.strip().lower()
    if value not in ("auto", "none") and parse_share(value) > 0.5:
        raise InputError("At most 50% of the rows can be removed.")
    return value


def _optional_share(value: str) -> str:
    if value:
        parse_share(value)
    return value


def _address(value: str) -> str:
    scheme, _, place = value.rpartition("://")
    host, _, port = place.rpartition(":")
    is_port = port.isdecimal() and 0 < int(port) < 2**16
    if value and not (scheme in ("", "tcp", "tls") and host and is_port and "@" not in host):
        raise InputError("Write the address as tcp://HOST:PORT or tls://HOST:PORT.")
    return value


def each_once(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


DetectorName = Annotated[
    str, AfterValidator(known_detector), Field(json_schema_extra={"enum": list(DETECTORS)})
]
ClassifierName = Annotated[
    Literal["j48", "jrip", "part", "smo", "logistic", "forest"], BeforeValidator(lowered)
]
Classifiers = Annotated[list[ClassifierName], BeforeValidator(listed), AfterValidator(each_once)]
Seed = Annotated[int, Field(ge=0, lt=2**31, title="Seed", description="The same seed gives the same result.")]
Folds = Annotated[int, Field(ge=2, le=20, title="Folds", description="Folds of each cross-validation.")]
ResultsFolder = Annotated[
    str,
    Field(title="Results folder", description="By default, a new folder under outsift-results for each run."),
]
MetricName = Annotated[
    Literal["auto", "accuracy", "balanced_accuracy", "roc_auc", "mae", "mse", "spearman"],
    BeforeValidator(lowered),
]
LAST_RUN = "last"
Scheduler = Annotated[str, AfterValidator(_address)]
Labels = Literal["auto", "judged", "observed"]
WeightsText = Annotated[str, BeforeValidator(_weights)]


class DetectOptions(Settings):
    """Which rows count as suspect, and how many go."""

    labels: Annotated[Labels, BeforeValidator(lowered)] = Field(
        "auto",
        title="Labels",
        description="judged: people or rules assigned them, so they can be wrong. observed: they are recorded "
        "facts, and no row goes for its label. auto: as judged if the table itself shows errors; else keep every row.",
    )
    detector: DetectorName = Field(
        "consensus",
        title="Detector",
        description="consensus finds wrong labels best. rfoex and rfoex-leaf are RF-OEX with vote and leaf "
        "proximity. lof and iforest find unusual values.",
    )
    remove: Annotated[str, AfterValidator(_removal)] = Field(
        "auto",
        title="Rows to remove",
        description="auto: where labels can be wrong, those more likely wrong than right (3% with a detector "
        "other than consensus). Or a share such as 5%. none: flag and judge as auto does, but keep every row.",
    )
    weights: WeightsText = Field(
        "1,1,1",
        title="RF-OEX weights",
        description="Of OF1, OF2 and OF3. 101-multi is the product OF1 × OF3.",
    )
    per_class: bool = Field(False, title="Per class", description="Run lof or iforest inside each class.")
    seed: Seed = 0

    @property
    def rate(self) -> float | None:
        """The share of rows to remove, if the user has fixed one."""
        return None if self.remove in ("auto", "none") else parse_share(self.remove)

    @model_validator(mode="after")
    def _no_ignored_setting(self) -> Self:
        changed = {
            "weights": Weighting.parse(self.weights) != Weighting.parse("111"),
            "per_class": self.per_class,
        }
        for key in changed:
            if changed[key] and key not in DETECTORS[self.detector].takes:
                takers = [name for name, entry in DETECTORS.items() if key in entry.takes]
                raise InputError(
                    f"The detector {self.detector} does not use {setting(key)}. "
                    f"Leave that out, or give {' or '.join(setting('detector', name) for name in takers)}."
                )
        return self


class EvaluateOptions(Settings):
    """How the verdict is reached."""

    classifiers: Classifiers = Field(
        ["j48", "logistic", "forest"],
        min_length=1,
        title="Classifiers",
        description="The verdict averages their gains.",
    )
    metric: MetricName = Field(
        "auto",
        title="Metric",
        description="The gain that decides the verdict. auto: accuracy, or mae for numbers.",
    )
    folds: Folds = 5
    repeats: int = Field(
        0,
        ge=0,
        le=50,
        title="Repeats",
        description="Cross-validations. 0 means 3 up to 2,500 rows, 1 from 10,000, and else 2.",
    )
    evaluation_rows: int = Field(
        10_000,
        ge=100,
        title="Rows to judge on",
        description="A larger table is judged on a sample of this size.",
    )


class TableOptions(ReadOptions, ColumnOptions):
    """All that decides how a table is read."""


class _Source(Settings):
    source: SourceText = Field(
        min_length=1,
        title="Table",
        description="A file, a folder or a pattern of files on the machine that runs the flow, openml:37, "
        "sklearn:wine, or a database's URL without its password, which belongs in OUTSIFT_DATABASES.",
    )


# Fields are listed from the last base to the first, so the source and its columns lead the form.
class CleanConfig(ReadOptions, EvaluateOptions, DetectOptions, ColumnOptions, _Source):
    """Find the wrong rows and cells of one table, remove wrong rows, and test whether that helped."""

    evaluate: bool = Field(
        True,
        title="Evaluate",
        description="Retrain classifiers to reach a verdict, and log the best as a model.",
    )
    decisions: str = Field(
        "", title="Review sheet", description="A filled-in review.xlsx to apply and remember."
    )
    reference: SourceText = Field(
        "",
        title="Reference",
        description="Judge the rows against an earlier results folder or a table. "
        f"{LAST_RUN}: against the last run on this source that did not fail.",
    )
    test: SourceText = Field(
        "",
        title="Test table",
        description="Reach the verdict on this table, flag its doubtful labels, and list the rows that both hold.",
    )
    fail_on_drift: bool = Field(
        False,
        title="Fail on drift",
        description="Fail the run if the rows differ as a whole from the reference.",
    )
    fail_above: Annotated[str, AfterValidator(_optional_share)] = Field(
        "",
        title="Fail above",
        description="Fail the run if more than this share of rows, such as 5%, is flagged.",
    )
    scheduler: Scheduler = Field(
        "",
        title="Dask scheduler",
        description="Judge the parts of a large table on this cluster, such as tcp://10.0.0.5:8786. "
        "Its workers must see the same files.",
    )
    out: ResultsFolder = ""
    skip_unchanged: bool = Field(
        False,
        title="Skip if unchanged",
        description="Repeat the last outcome if the data, settings and decisions are as they were.",
    )
    experiment: str = Field(
        "outsift-clean", min_length=1, title="MLflow experiment", description="Where to log."
    )
    upload_rows: bool = Field(
        False,
        title="Upload rows",
        description="Also send the report, the scores and the model, which hold cells of the table, "
        "to the server in MLFLOW_TRACKING_URI.",
    )

    @model_validator(mode="after")
    def _one_other_table(self) -> Self:
        self.check_other_tables(bool(self.reference), bool(self.test))
        return self

    @model_validator(mode="after")
    def _a_query_has_a_database(self) -> Self:
        if self.query and not any(map(is_url, (self.source, self.reference, self.test))):
            raise InputError(
                f"{setting('query')} is for a database. Give its URL, such as sqlite:///shop.db."
            )
        return self

    def check_other_tables(self, has_reference: bool, has_test: bool) -> None:
        """In Python they can also be in memory, and then the settings do not name them."""
        if has_reference and has_test:
            raise InputError(f"Give {setting('reference')} or {setting('test')}, not both.")
        if self.reference == LAST_RUN and not self.source:
            raise InputError(
                f"{setting('reference', LAST_RUN)} needs a source. Give the earlier result itself."
            )


class CleanCommand(CleanConfig):
    """Find the wrong rows and cells of one table, remove wrong rows, and test whether that helped."""

    track: bool = Field(
        True, description="Run as a Prefect flow, and log to MLflow. --no-track writes the same files sooner."
    )


class AuditConfig(CleanConfig):
    """A run without Prefect and MLflow. A table that is in memory already has no source."""

    source: SourceText = ""

    @model_validator(mode="after")
    def _no_setting_for_another_run(self) -> Self:
        for key in ("skip_unchanged", "experiment", "upload_rows"):
            if getattr(self, key) != CleanConfig.model_fields[key].default:
                raise InputError(f"{setting(key)} is for runs that log to MLflow, and this one does not.")
        for key in (
            () if self.source else ReadOptions.model_fields.keys() - {"decimal", "date_order", "query"}
        ):
            if getattr(self, key) != ReadOptions.model_fields[key].default:
                raise InputError(f"{setting(key)} is for reading a file, but the table is in memory already.")
        return self
