"""The settings of `study`. The defaults are the study of the RF-OEX slides."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from outsift.config.base import Settings, listed, lowered
from outsift.config.clean import Classifiers, Folds, ResultsFolder, Scheduler, Seed, WeightsText, each_once
from outsift.config.passwords import SourceText
from outsift.config.values import Weighting, parse_share
from outsift.errors import InputError

AUTO = "auto"
NO_NOISE = "none"
RFOEX_DETECTORS = ("rfoex", "rfoex-leaf")

# Several OpenML datasets share each of these names, so the slides' own are pinned by id.
SLIDES_IDS = {
    "analcatdata_dmft": 469, "balance-scale": 11, "blood-transfusion-service-center": 1464, "cmc": 23,
    "dresses-sales": 23381, "eucalyptus": 188, "ilpd": 1480, "diabetes": 37, "qsar-biodeg": 1494, "vehicle": 54,
}  # fmt: skip
SLIDES_WEIGHTINGS = [
    "111", "110", "001", "101-multi", "102", "103", "104", "112", "101", "100", "201", "301", "401", "203", "302",
]  # fmt: skip


def _rate(value: str) -> str:
    if value.strip().lower() == AUTO:
        return AUTO
    if not 0 < (share := parse_share(value)) <= 0.5:
        raise InputError("Give a share above 0% and up to 50%.")
    return f"{100 * share:g}%"


def _noise_rate(value: str) -> str:
    if _rate(value) == AUTO:
        raise InputError("Give a share such as 10%.")
    return _rate(value)


Source = Annotated[SourceText, Field(min_length=1)]
StudyDetector = Annotated[
    Literal["rfoex", "rfoex-leaf", "consensus", "lof", "lof-per-class", "iforest", "iforest-per-class"],
    BeforeValidator(lowered),
]
Noise = Annotated[Literal["none", "uniform", "pair", "one-way", "near-boundary"], BeforeValidator(lowered)]
WeightingName = Annotated[WeightsText, AfterValidator(lambda text: str(Weighting.parse(text)))]
Rate = Annotated[str, AfterValidator(_rate)]
_ONE_OR_MANY, _EACH_ONCE = BeforeValidator(listed), AfterValidator(each_once)


class GridOptions(Settings):
    """Everything that the result of one fold depends on, besides its rows."""

    detectors: Annotated[list[StudyDetector], _ONE_OR_MANY, _EACH_ONCE] = Field(
        ["rfoex", "lof", "iforest"],
        min_length=1,
        title="Detectors",
        description="rfoex and rfoex-leaf are RF-OEX with vote and leaf proximity. "
        "No removal and random removal always run beside them.",
    )
    weightings: Annotated[list[WeightingName], _ONE_OR_MANY, _EACH_ONCE] = Field(
        SLIDES_WEIGHTINGS,
        min_length=1,
        title="RF-OEX weightings",
        description="Weights of OF1, OF2 and OF3, as 103 or 1,0,3. 101-multi is the product OF1 × OF3.",
    )
    rates: Annotated[list[Rate], _ONE_OR_MANY, _EACH_ONCE] = Field(
        ["1%", "3%", "5%"],
        min_length=1,
        title="Removal rates",
        description="Shares of the training rows to remove. auto, for consensus only, removes those more likely "
        "wrong than right.",
    )
    classifiers: Classifiers = Field(
        ["j48", "jrip", "part", "smo"],
        min_length=1,
        title="Classifiers",
        description="Each is retrained after each removal.",
    )
    trees: int = Field(100, ge=1, le=5000, title="Trees", description="The size of RF-OEX's forest.")
    noise_rate: Annotated[str, AfterValidator(_noise_rate)] = Field(
        "10%",
        title="Noise rate",
        description="The share of training labels that the label noise makes wrong.",
    )

    @model_validator(mode="after")
    def _auto_needs_consensus(self) -> Self:
        if AUTO in self.rates and "consensus" not in self.detectors:
            raise InputError("The rate auto needs the detector consensus. Add it, or give rates such as 5%.")
        if self.rates == [AUTO] and self.detectors != ["consensus"]:
            raise InputError(
                "Only consensus can use the rate auto. Add a rate such as 5% for the other detectors."
            )
        return self


class _Datasets(Settings):
    datasets: Annotated[list[Source], _ONE_OR_MANY, _EACH_ONCE] = Field(
        list(SLIDES_IDS),
        title="Datasets",
        description="Files on the machine that runs the flow, OpenML ids or names, or sklearn:wine. The labels are "
        "in the last column, unless the source names another or you do: data.csv::label.",
    )
    suite: str = Field(
        "",
        title="OpenML suite",
        description="A suite's id or alias, such as OpenML-CC18. It replaces the default datasets, "
        "and adds to any others.",
    )
    data_dir: str = Field(
        "", title="Data folder", description="Find NAME.arff in this folder instead of asking OpenML."
    )


# Fields are listed from the last base to the first, so the datasets lead the form.
class StudyConfig(GridOptions, _Datasets):
    """Compare detectors, weightings and removal rates over many datasets. By default, the RF-OEX slides' study."""

    noise: Annotated[list[Noise], _ONE_OR_MANY, _EACH_ONCE] = Field(
        ["none"],
        min_length=1,
        title="Label noise",
        description="The study runs once for each kind, planted in training rows only. uniform: to any class. "
        "pair: to the next class. one-way: from one class to one other. near-boundary: to the nearest class.",
    )
    folds: Folds = 5
    repeats: int = Field(1, ge=1, le=50, title="Repeats", description="Cross-validations of each dataset.")
    seed: Seed = 0
    like_slides: bool = Field(
        True,
        title="Follow the slides",
        description="On the slides' datasets only: keep cmc and vehicle out of the influence tables and the "
        "regression, and measure influence also with the row number as a feature.",
    )
    ground_truth: bool = Field(
        True,
        title="Ground truth",
        description="Also score and plot the generated sets with planted anomalies.",
    )
    out: ResultsFolder = ""
    scheduler: Scheduler = Field(
        "",
        title="Dask scheduler",
        description="Run the folds on this cluster, such as tcp://10.0.0.5:8786. The rows are sent to it.",
    )
    cache_days: float = Field(
        7,
        ge=0,
        le=3650,
        title="Days to keep folds",
        description="A rerun within this time reuses finished folds. 0 neither reuses nor keeps any.",
    )
    experiment: str = Field(
        "outsift-study", min_length=1, title="MLflow experiment", description="Where to log."
    )

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.datasets or self.suite):
            raise InputError("The study has no data. List `datasets`, or name an OpenML `suite`.")
        return self

    @property
    def grid(self) -> GridOptions:
        """These settings, less those that cannot change a fold's result."""
        return GridOptions(**self.model_dump(include=set(GridOptions.model_fields)))
