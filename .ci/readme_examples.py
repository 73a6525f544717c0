"""Run a README's Python blocks and its `outsift clean` lines, in order, in the working folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

blocks = re.findall(
    r"^```(python|sh)\n(.*?)^```", Path(sys.argv[1]).read_text(), flags=re.DOTALL | re.MULTILINE
)
commands = []
for language, text in blocks:
    if language == "python":
        commands.append([sys.executable, "-c", text])
    else:
        commands += [
            shlex.split(line, comments=True) for line in text.splitlines() if line.startswith("outsift clean")
        ]
if {command[0] for command in commands} != {sys.executable, "outsift"}:
    sys.exit("The README has lost its Python example or its shell example.")
for command in commands:
    subprocess.run(command, check=True)
