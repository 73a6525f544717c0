"""From the datasets as the settings list them to sources that can be read."""

import glob
from dataclasses import dataclass
from pathlib import Path

from outsift.config.study import SLIDES_IDS, StudyConfig
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.naming import setting
from outsift.text import printable

_SLIDES_NAMES = {str(number): name for name, number in SLIDES_IDS.items()}


@dataclass(frozen=True)
class Entry:
    """One dataset of a study, before it is read."""

    listed: str  # as the settings have it
    source: str
    target: str = ""  # or the source's own, or else its last column
    name: str = ""  # or the table's own

    @property
    def shown(self) -> str:
        return printable(self.listed)

    @property
    def is_missing(self) -> bool:
        """Whether it should be a file, and there is none."""
        return (path := Source.parse(self.source).path) is not None and not path.exists()


def listed_entries(config: StudyConfig) -> list[Entry]:
    """The datasets that the settings name one by one. This asks no server."""
    if config.data_dir and not Path(config.data_dir).expanduser().is_dir():
        raise InputError(
            f"There is no folder {config.data_dir}. Give {setting('data_dir')} one that holds NAME.arff files."
        )
    replaced = config.suite and config.datasets == list(SLIDES_IDS)
    return [] if replaced else [resolve(text, config.data_dir) for text in config.datasets]


def all_entries(config: StudyConfig) -> list[Entry]:
    """The listed datasets and then the suite's, each once."""
    entries = listed_entries(config)
    if config.suite:
        from outsift.data.sources.openml_source import suite_ids

        entries += [resolve(f"openml:{number}", config.data_dir) for number in suite_ids(config.suite)]
    return list({(entry.source, entry.target): entry for entry in entries}.values())


def resolve(listed: str, data_dir: str) -> Entry:
    """Text with a suffix or a slash is a file, and any other bare word is OpenML's id or name."""
    text, _, target = listed.partition("::")
    path, folder = Path(text).expanduser(), Path(data_dir).expanduser()
    if text.startswith("sklearn:"):
        return Entry(listed, text, target)
    if not text.startswith("openml:") and (path.is_file() or path.suffix or path.name != text):
        return Entry(listed, str(path if path.exists() else folder / path), target, path.stem)
    name = text.removeprefix("openml:")
    name = _SLIDES_NAMES.get(name, name)
    if name.isdecimal():  # only OpenML knows the name that goes with this id
        return Entry(listed, f"openml:{name}", target)
    source = str(_find(name, folder)) if data_dir else f"openml:{SLIDES_IDS.get(name, name)}"
    return Entry(listed, source, target, name)


def _find(name: str, folder: Path) -> Path:
    """The nearest NAME.arff or NAME.csv at any depth, or where the first should have been."""
    found = [path for suffix in ("arff", "csv") for path in folder.rglob(f"{glob.escape(name)}.{suffix}")]
    return min(found, key=lambda path: (len(path.parts), path), default=folder / f"{name}.arff")
