"""What a SOURCE, as the user typed it, stands for."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outsift.text import printable

Kind = Literal["file", "openml", "sklearn"]
_SCHEMES: tuple[Kind, ...] = ("openml", "sklearn")


@dataclass(frozen=True)
class Source:
    """A file, or a dataset that OpenML or scikit-learn knows by `key`. `str` gives it back as it was typed."""

    kind: Kind
    key: str  # a file's path as it was typed, or what follows the colon

    @classmethod
    def parse(cls, text: "str | os.PathLike[str] | Source") -> "Source":
        """Text that starts with neither `openml:` nor `sklearn:` is a path. This looks at no file."""
        if isinstance(text, Source):
            return text
        for kind in _SCHEMES:
            if isinstance(text, str) and text.startswith(f"{kind}:"):
                return cls(kind, text.removeprefix(f"{kind}:"))
        return cls("file", os.fspath(text))

    def __str__(self) -> str:
        return self.key if self.kind == "file" else f"{self.kind}:{self.key}"

    @property
    def path(self) -> Path | None:
        """Where a file is or should be, with `~` expanded."""
        # Unlike `Path.expanduser`, this leaves `~$book.xlsx` alone instead of failing to find that user.
        return Path(os.path.expanduser(self.key)) if self.kind == "file" else None  # noqa: PTH111

    @property
    def identity(self) -> str:
        """The same for every way to spell one file's path. It reveals the folder, so it is not for showing."""
        return str(self.path.resolve() if self.path else self)

    @property
    def name(self) -> str:
        """For a terminal, a page or a run's name: without the folder, and without control characters."""
        return printable(self.path.name if self.path else str(self))
