"""One look for matplotlib's charts. Nothing here touches pyplot or rcParams, so threads can draw at once."""

import base64
import io
import warnings
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from outsift.report.palette import GRID, INK, MUTED, PALETTE


def new_figure(width: float = 7.5, height: float = 4.0, **grid: Any) -> tuple[Figure, Any]:
    """A figure, sized in inches, and its styled axes. `grid` goes to `Figure.subplots`."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(**grid)
    for each in figure.axes:
        _style(each)
    return figure, axes


def _style(axes: Axes) -> None:
    axes.set_prop_cycle(color=PALETTE)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(color=MUTED, labelcolor=INK, labelsize=9, grid_color=GRID)


def png(figure: Figure, dpi: int = 110) -> bytes:
    """The figure as a PNG file. Its text is drawn as it is: a `$` in a user's name starts no formula."""
    for text in figure.findobj(Text):
        if not text.get_text().startswith("$\\mathdefault"):  # matplotlib's own labels on a log axis
            text.set_parse_math(False)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(picture, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    return picture.getvalue()


def inline_image(picture: Figure | bytes) -> str:
    """The `src` of an `<img>` that holds the figure, or the PNG file, itself."""
    content = picture if isinstance(picture, bytes) else png(picture, dpi=130)
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"
