"""The proximity matrix as an image. It has a value per pixel, so unlike the charts it is no SVG."""

import io
from contextlib import suppress
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from outsift.arrays import Floats
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.rfoex.proximity import Proximities
from outsift.evaluation.folds import stratified_sample
from outsift.report.palette import INK, MUTED, PALETTE
from outsift.text import printable

_MAX_ROWS = 500
_ORDERS = {"classes": "by class, ", "numbers": "in bands of rising value, ", "none": ""}
_SIDE, _LEFT, _TOP, _LINE = 600, 200, 40, 14  # pixels


def proximity_heat_map(proximities: Proximities, data: LabelledRows, score: Floats) -> bytes:
    """A PNG with the rows ordered by class or band and, within each, from the most typical to the oddest."""
    labels, order = data.strata, _ORDERS[data.target.task]
    # It may go to another machine, so a band's name does not give its numbers away.
    classes = data.target.names or [f"band {k + 1}" * bool(order) for k in range(labels.max() + 1)]
    rows = stratified_sample(labels, None, min(_MAX_ROWS, len(labels)), seed=0)
    rows = rows[np.lexsort((score[rows], labels[rows]))]
    right, foot, file = _LEFT + _SIDE, _TOP + _SIDE, io.BytesIO()
    image = Image.new("RGB", (right + 70, foot + 40), "white")
    image.paste(_shaded(proximities.matrix(rows, rows), _SIDE), (_LEFT, _TOP))
    image.paste(_shaded(np.linspace(1, 0, _SIDE)[:, None], 16), (right + 14, _TOP))
    draw = ImageDraw.Draw(image)
    shown = f"all {len(rows):,}" if len(rows) == len(labels) else f"{len(rows):,} of {len(labels):,}"
    write = partial(draw.text, fill=INK, font=_font(), anchor="rm")
    write((_LEFT, _TOP / 2), f"Proximity of {shown} rows, {order}the oddest last", anchor="lm")
    write((right + 62, foot + 22), f"Shade: the share of trees with the same {proximities.kind}")
    for share in np.linspace(0, 1, 6):
        write((right + 62, foot - _SIDE * share), f"{share:.1f}")
    for label in np.unique(labels[rows]):
        start, stop = _SIDE * labels[rows].searchsorted([label, label + 1]) / len(rows)
        draw.rectangle((_LEFT + start, _TOP, right, foot), outline=MUTED)
        draw.rectangle((_LEFT, _TOP + start, right, foot), outline=MUTED)
        if stop - start >= _LINE:
            write((_LEFT - 8, _TOP + (start + stop) / 2), printable(str(classes[label]))[:20])
    image.save(file, "png", compress_level=3)
    return file.getvalue()


def _shaded(shares: Floats, width: int) -> Image.Image:
    """The square root keeps the faint proximities of deep trees visible."""
    grey = Image.fromarray((255 * np.sqrt(shares)).astype(np.uint8))
    return ImageOps.colorize(grey.resize((width, _SIDE), Image.Resampling.NEAREST), "white", INK, PALETTE[4])


def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has few letters, so that of Linux, or of macOS and Windows, comes first."""
    for name in ("DejaVuSans.ttf", "Arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, _LINE)
    return ImageFont.load_default(_LINE)
