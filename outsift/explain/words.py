"""For a row and a class, the words in the row's text that speak most for that class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from outsift.arrays import Array, Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.data.text.terms import MAX_CHARACTERS
from outsift.explain.phrases import containing, phrases_of
from outsift.explain.rule_kernels import least_precision
from outsift.explain.rules import Rule
from outsift.targets import Classes
from outsift.threads import blocks

_SAMPLE_CHARACTERS = 1_500_000
_BANDS = 4
_SHORTLIST = 3
_ROWS_PER_SEARCH = 2048


@dataclass(frozen=True)
class WordFinder:
    """Shortlists whole words on a sample, and counts them on every labelled row as a search would: in any case."""

    name: str
    cells: Any  # Arrow strings, for every row of the input
    data: LabelledRows

    def find(self, rows: Ints, places: Ints, wanted: Ints) -> list[Rule | None]:
        """A rule for each of the input's `rows`, which are at `places` in `data` or −1; None if no word is for it."""
        rules: list[Rule | None] = [None] * len(rows)
        best = self._search(rows, places, wanted)[0]
        for owner, phrase, n_rows, n_label in best[["owner", "phrase", "n_rows", "n_label"]].itertuples(
            False
        ):
            label = self.data.target.names[wanted[owner]]
            rules[owner] = Rule(self._words(phrase), (self.name,), label, n_rows, n_label)
        return rules

    def company(self, rows: Ints, places: Ints, wanted: Ints) -> dict[int, tuple[str, Ints]]:
        """By position in `rows`: the words of the rule that `find` gives, and the places of all rows that meet it."""
        best, holders = self._search(rows, places, wanted)
        return {
            owner: (self._words(phrase), holders.indices[holders.indptr[code] : holders.indptr[code + 1]])
            for owner, phrase, code in best[["owner", "phrase", "code"]].itertuples(False)
        }

    def _words(self, phrase: str) -> str:
        return f'{self.name} contains "{phrase}"'

    def _search(self, rows: Ints, places: Ints, wanted: Ints) -> tuple[pd.DataFrame, csr_array]:
        """Each row's best phrase, and a matrix of the phrases' codes × the places of the rows that contain them."""
        texts = self._lowered(rows)
        parts = [self._shortlist(texts, places, wanted, some) for some in blocks(len(rows), _ROWS_PER_SEARCH)]
        found = pd.concat(parts, ignore_index=True)
        found["code"], phrases = pd.factorize(found["phrase"])
        holders, held = containing(self._labelled_texts, phrases.tolist())
        codes, owners = found["code"].to_numpy(), found["owner"].to_numpy()
        counted = self._counted(
            self._by_class(held, holders, len(phrases)), codes, places[owners], wanted[owners]
        )
        matrix = coo_array((np.ones(len(held), bool), (held, holders)), (len(phrases), len(self.data)))
        return _best(pd.concat([found, counted], axis=1), 1), matrix.tocsr()

    def _shortlist(self, texts: list[str], places: Ints, wanted: Ints, some: slice) -> pd.DataFrame:
        sample, hashes, counts = self._sampled
        own = phrases_of([text[:MAX_CHARACTERS] for text in texts[some]])
        codes = hashes.get_indexer(own.hashes)
        found = pd.DataFrame({"owner": own.owners + some.start, "start": own.starts, "stop": own.stops})
        found = found[codes >= 0].reset_index(drop=True)
        owners, in_sample = found["owner"].to_numpy(), np.where(np.isin(places, sample), places, -1)
        counted = self._counted(counts, codes[codes >= 0], in_sample[owners], wanted[owners])
        best = _best(pd.concat([found, counted], axis=1), _SHORTLIST)
        spans = best[["owner", "start", "stop"]].itertuples(False)
        return best[["owner"]].assign(phrase=np.array([texts[i][a:b] for i, a, b in spans], dtype=object))

    def _counted(self, counts: csr_array, codes: Ints, places: Ints, wanted: Ints) -> pd.DataFrame:
        """For each phrase, the other rows that have it, and those among them of the wanted class."""
        in_class = counts[codes, wanted] if len(codes) else np.zeros(0, np.int64)
        n_rows = counts.sum(axis=1)[codes] - (places >= 0)
        n_label = in_class - ((places >= 0) & (self.data.labels[places] == wanted))
        return pd.DataFrame({"n_rows": n_rows, "n_label": n_label})

    def _by_class(self, phrases: Ints, places: Ints, n_phrases: int) -> csr_array:
        shape = n_phrases, len(self.data.target.names)
        return coo_array(
            (np.ones(len(phrases), np.int64), (phrases, self.data.labels[places])), shape
        ).tocsr()

    def _lowered(self, rows: Array) -> list[str]:
        return [text.lower() for text in self.cells.take(rows).fill_null("").to_pylist()]

    @cached_property
    def _labelled_texts(self) -> list[str]:
        return self._lowered(self.data.positions)

    @cached_property
    def _sampled(self) -> tuple[Ints, pd.Index, csr_array]:
        """Some places in `data`, the hashes of their phrases, and how many rows of each class have each of those."""
        texts = [text[:MAX_CHARACTERS] for text in self._labelled_texts]
        sample = at_most(np.arange(len(texts)), _SAMPLE_CHARACTERS * len(texts) // (1 + sum(map(len, texts))))
        own = phrases_of([texts[place] for place in sample])
        codes, hashes = pd.factorize(own.hashes)
        return sample, pd.Index(hashes), self._by_class(codes, sample[own.owners], len(hashes))


def finders_for_numbers(
    dataset: PreparedTable, data: LabelledRows, expected: Floats
) -> tuple[list[WordFinder], Floats]:
    """One for each text, to which bands of the rows' `expected` values are classes; and the edges of those bands."""
    edges = np.quantile(expected, np.arange(1, _BANDS) / _BANDS)
    banded = replace(data, labels=np.searchsorted(edges, expected), target=Classes(tuple(range(_BANDS))))
    return [WordFinder(name, cells, banded) for name, cells in dataset.texts.items()], edges


def _best(found: pd.DataFrame, count: int) -> pd.DataFrame:
    found = found[found["n_label"] > 0]
    worth = least_precision(found["n_label"].to_numpy(), (found["n_rows"] - found["n_label"]).to_numpy())
    return found.iloc[np.argsort(-worth, kind="stable")].groupby("owner").head(count)
