"""A file's bytes: packed or not, and in which encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from outsift.data.limits import check_bytes
from outsift.data.names import listing
from outsift.errors import InputError
from outsift.naming import setting

_STREAMS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=3),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_BLOCK = 2**24


@dataclass(frozen=True)
class Packing:
    """The ending that tells the format, such as `.csv`, and the one that tells the compression, if any."""

    inner: str
    outer: str = ""

    @property
    def suffix(self) -> str:
        return self.inner + self.outer

    @contextmanager
    def create(self, path: Path) -> Iterator[IO[bytes]]:
        """Open a new file that is packed in the same way."""
        if self.outer == ".zip":
            with (
                zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
                archive.open(path.name.removesuffix(".zip"), "w", force_zip64=True) as member,
            ):
                yield member
        else:
            with _STREAMS.get(self.outer, open)(path, "wb") as stream:
                yield stream


@dataclass(frozen=True)
class Text:
    """A file's text as UTF-8, and what is needed to store it as it was stored."""

    utf8: bytes
    encoding: str = "utf-8"
    bom: bytes = b""


def unpack(stored: bytes, name: str) -> tuple[bytes, Packing]:
    """Undo the compression that the name's ending tells."""
    path = PurePosixPath(name.lower())
    try:
        if path.suffix == ".zip":
            return _only_member(stored, name)
        if path.suffix not in _STREAMS:
            return stored, Packing(path.suffix)
        with _STREAMS[path.suffix](io.BytesIO(stored), "rb") as stream:
            # Measured first, so that a file past the limit is refused without filling the memory.
            while stream.read(_BLOCK):
                check_bytes(stream.tell(), name)
            stream.seek(0)
            return stream.read(), Packing(PurePosixPath(path.stem).suffix, path.suffix)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot unpack {name}: {error}. Export or download it again.") from None


def _only_member(stored: bytes, name: str) -> tuple[bytes, Packing]:
    with zipfile.ZipFile(io.BytesIO(stored)) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            held = listing([member.filename for member in members]) or "nothing"
            raise InputError(f"{name} must hold one file, but holds {held}. Unpack the one that you mean.")
        check_bytes(members[0].file_size, name)
        return archive.read(members[0]), Packing(PurePosixPath(members[0].filename.lower()).suffix, ".zip")


def decode(data: bytes, name: str, encoding: str = "") -> Text:
    """Decode by the given encoding, or else by the one that chardet finds."""
    import chardet  # only text files need it

    # Among all ninety code pages, a few accents among many digits are taken for a rare one.
    era = chardet.EncodingEra.MODERN_WEB
    found = encoding or chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1)["encoding"]
    if not found:
        raise InputError(
            f"Cannot tell the encoding of {name}. If it is text, name it with {setting('encoding')}."
        )
    encoding = codecs.lookup(found).name.removesuffix("-sig")
    # Python writes these two in the machine's byte order, whichever the file had.
    if encoding in {"utf-16", "utf-32"}:
        encoding += "-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise InputError(
            f"{name} is not in {encoding}: {error}. Give another {setting('encoding')}."
        ) from None
    if text.startswith("\ufeff"):
        return Text(text[1:].encode(), encoding, "\ufeff".encode(encoding))
    return Text(data, "utf-8") if encoding in {"ascii", "utf-8"} else Text(text.encode(), encoding)
