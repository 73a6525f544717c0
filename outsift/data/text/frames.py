"""The free text in a frame that an estimator is given, where every column is a feature."""

from dataclasses import dataclass

import pandas as pd

from outsift.data.encoding import FeatureMatrix, Schema
from outsift.data.text.cells import is_free_text, read_texts
from outsift.data.text.derived import Derived, Encoded, distinct_texts, extended
from outsift.data.text.encoders import MAX_COMPONENTS, TextEncoder

_BESIDE_OTHERS = 16  # components


@dataclass(frozen=True)
class TextColumns:
    """Columns go by position."""

    schema: Schema
    encoders: dict[int, TextEncoder]

    @classmethod
    def fit(cls, frame: pd.DataFrame, outward: bool) -> "TextColumns | None":
        """None if the frame has no free text."""
        strings = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind == "O" and dtype != "category"]
        places = [j for j in strings if is_free_text(frame.iloc[:, j].dropna())]
        if not places:
            return None
        most, encoders = MAX_COMPONENTS if len(places) == frame.shape[1] else _BESIDE_OTHERS, {}
        for j in places:
            encoder = TextEncoder.fit(text := read_texts(frame.iloc[:, j]))
            encoders[j] = encoder.with_components(encoder.vectors(distinct_texts(text)), most, outward)
        named = [(str(frame.columns[j]), own) for j, own in encoders.items()]
        return cls(extended(Schema.of(_without(frame, places)), named), encoders)

    def code(self, frame: pd.DataFrame) -> FeatureMatrix:
        numbered = frame.set_axis(list(map(str, range(frame.shape[1]))), axis=1)
        encoded = {str(j): Encoded.of(numbered, str(j), own) for j, own in self.encoders.items()}
        plain = self.schema.plain.code(_without(frame, list(self.encoders)))
        return Derived(encoded).beside(plain.values, self.schema)


def _without(frame: pd.DataFrame, places: list[int]) -> pd.DataFrame:
    return frame.iloc[:, [j for j in range(frame.shape[1]) if j not in places]]
