"""`outsift review`."""

import os
import signal
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from outsift.cli.running import progress_bar
from outsift.config.review import ReviewConfig
from outsift.service.ports import choose_ports
from outsift.service.processes import LOOPBACK
from outsift.text import printable

# A refit in the background makes a request wait this long for Python's lock, at each of its many small steps.
_SWITCH_SECONDS = 0.0005


def run(config: ReviewConfig) -> None:
    """Serve until Ctrl-C or SIGTERM, either of which is a normal end."""
    port = choose_ports(config, ["port"])["port"]
    folder = Path(config.results).expanduser().resolve()
    with progress_bar():
        from outsift.api import open_review

        review = open_review(folder, background=True)
    from outsift.service.guard import serve_guarded
    from outsift.service.review.app import ReviewSite

    site = ReviewSite(review, folder)

    def announce() -> None:
        print(
            f"Review:    http://{LOOPBACK}:{port}/{site.token}/",
            f"Decisions: {printable(str(review.file))}",
            "Each answer is stored as you give it. Press Ctrl-C to stop.",
            sep="\n",
            flush=True,
        )
        if _has_a_screen():
            # In a thread, because some browsers' commands do not return until they are closed.
            link = f"http://{LOOPBACK}:{port}/{site.ticket}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    sys.setswitchinterval(_SWITCH_SECONDS)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve_guarded(site.app, port, announce)


def _has_a_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    has_windows = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.stdout.isatty() and bool(has_windows)
