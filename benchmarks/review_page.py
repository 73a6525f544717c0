"""The review page at 100,000 rows: from a key to the next row on Chromium's screen, at rest and during a refit."""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import parser, print_table, seconds
from outsift import audit
from tests.browser import new_page
from tests.e2e.reviewing import reviewing
from tests.tables import blobs

GOAL_MS = 100
_KEYS_AT_REST, _KEYS_IN_A_ROW = 20, 150
_PAUSE_SECONDS = 0.3  # quicker than a person reads a row
_SEARCHES = ("", "4711", "yes 0.25", "label = no")

# A task that is queued from an animation frame runs once that frame has been painted.
_STOPWATCH = """() => {
    addEventListener("keydown", (key) => { window.took = new Promise((end) => {
        new MutationObserver((_, observer) => {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => end(performance.now() - key.timeStamp)));
        }).observe(document.querySelector("#card"), {childList: true});
    }); }, true);
}"""


def is_learning(tab: Any) -> bool:
    return 'class="learning"' in tab.evaluate(
        "fetch('progress', {method: 'POST', body: '{}'}).then(r => r.json())"
    )


def answer(tab: Any, wrong: set[int]) -> float:
    """Answer truthfully, and give the milliseconds until the next row was painted."""
    tab.keyboard.press("a" if int(tab.get_attribute("article", "data-row")) in wrong else "k")
    return tab.evaluate("window.took")


def keys(tab: Any, wrong: set[int]) -> dict[str, list[float]]:
    tab.evaluate(_STOPWATCH)
    times: dict[bool, list[float]] = {False: [], True: []}
    for i in range(_KEYS_AT_REST + _KEYS_IN_A_ROW):
        time.sleep(_PAUSE_SECONDS)
        while (learning := is_learning(tab)) and i < _KEYS_AT_REST:
            time.sleep(_PAUSE_SECONDS)
        times[learning].append(answer(tab, wrong))
    return {"Key, at rest": times[False], "Key, during a refit": times[True]}


def searches(tab: Any) -> dict[str, list[float]]:
    """The first search also gathers the table's text."""

    def search(text: str) -> float:
        ask = "text => fetch('list', {method: 'POST', body: JSON.stringify({text})}).then(r => r.json())"
        return 1000 * seconds(lambda: tab.evaluate(ask, text))

    return {"First search": [search("1")], "Later searches": [search(text) for text in 3 * _SEARCHES]}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=100_000)
    n_rows = arguments.parse_args().rows
    frame, wrong = blobs(n_rows, noise=0.05, gap=4, width=20)
    with tempfile.TemporaryDirectory() as scratch:
        frame.to_csv(source := Path(scratch, "table.csv"), index=False)
        results = audit(source, "label", evaluate=False).save(Path(scratch, "results"))
        start = time.perf_counter()
        with reviewing(results) as (_, link):
            opening = time.perf_counter() - start
            with new_page() as tab:
                tab.goto(link)
                times = keys(tab, set(wrong.tolist())) | searches(tab)
    rows = [
        [
            name,
            len(own),
            *(f"{np.percentile(own, q):.0f} ms" for q in (50, 95, 100)),
            sum(t > GOAL_MS for t in own),
        ]
        for name, own in times.items()
        if own
    ]
    title = f"Review page, {n_rows:,} × 20: open after {opening:.0f} s; load average {os.getloadavg()[0]:.1f}"
    print_table(title, ["Step", "Times", "Median", "95th percentile", "Slowest", f"Over {GOAL_MS} ms"], rows)


if __name__ == "__main__":
    main()
