"""Print most tables of docs/performance.md. Each benchmark runs alone, in a process of its own."""

import subprocess
import sys

from benchmarks.common import parser

parser(__doc__).parse_args()
for name in (
    "processes",
    "scale",
    "parts",
    "label_errors_speed",
    "rfoex",
    "learners",
    "study",
    "interfaces",
    "review_page",
):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]], check=True)
