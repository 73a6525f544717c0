"""Values that people type in more than one way: weights and shares."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from outsift.errors import InputError


@dataclass(frozen=True)
class Weighting:
    """How OF1, OF2 and OF3 make one score: a weighted sum, or the product of those with a weight."""

    weights: tuple[float, ...]
    product: bool = False

    @classmethod
    def parse(cls, value: Any) -> "Weighting":
        """Read (1, 0, 3), "1,0,3", the slides' "103", or "101-multi" for a product."""
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        text = ",".join(map(str, value)) if is_many else str(value).strip()
        digits = text.removesuffix("-multi")
        try:
            weights = tuple(map(float, digits if re.fullmatch(r"\d{3}", digits) else digits.split(",")))
        except ValueError:
            weights = ()
        if len(weights) != 3 or not any(weights) or not all(map(math.isfinite, weights)):
            raise InputError(
                f"The weights {value!r} are not three numbers, at least one of them not zero. "
                "Write them as 1,0,3 or 103, or as 101-multi for a product."
            )
        return cls(weights, product=digits != text)

    def __str__(self) -> str:
        separator = "" if all(weight in range(10) for weight in self.weights) else ","
        return separator.join(f"{weight:g}" for weight in self.weights) + ("-multi" if self.product else "")


def parse_share(value: str | float) -> float:
    """Read "5%" or 0.05. A bare 1 or 5 is refused: it could be a percentage or a count of rows."""
    text = str(value).strip()
    try:
        share = float(text[:-1].replace(",", ".")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not (0 <= share < 1 or (share == 1 and text.endswith("%"))):
        raise InputError(f"{value!r} is not a share of the rows. Write it as 5% or 0.05.")
    return share
