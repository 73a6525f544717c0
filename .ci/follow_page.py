"""Do what a page of the manual says, in the working folder: python follow_page.py PAGE.

Its Python blocks are run, and the `outsift` and `python` lines of its shell blocks. Each line of a `text` block must
be in what the command before it said, but for its figures.
"""

import html
import json
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from outsift.service.processes import free_port

PATIENCE = 300  # seconds
web = httpx.Client(trust_env=False, timeout=PATIENCE)


@contextmanager
def serving(command: list[str]) -> Iterator[str]:
    """The first address that the command prints. It must then stop cleanly."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            addresses = (
                found[0] for line in process.stdout or () if (found := re.search(r"http://\S+", line))
            )
            yield next(addresses, "") or sys.exit(f"{shlex.join(command)} printed no address.")
        finally:
            process.terminate()
            process.communicate(timeout=PATIENCE)
    if process.returncode:
        sys.exit(f"{shlex.join(command)} ended with {process.returncode}.")


def review(command: list[str]) -> str:
    """Accept the first suggestion, as the key A does."""
    with serving(command) as link:
        page = web.get(link).raise_for_status().text
        web.get(f"{link}review.js").raise_for_status()
        offer = json.loads(html.unescape(re.findall(r'data-offer="(.+?)"', page)[0]))
        reply = web.post(f"{link}move", json={"changes": offer}).raise_for_status().json()
        if not (reply["made"] and list(Path().glob("*.decisions.json"))):
            sys.exit("The review did not store its answer.")
    return page


def serve(command: list[str]) -> str:
    """Start the schedule `weekly` by hand, as Quick run does. Returns the message with which the run ends."""
    with serving([*command, f"--prefect-port={free_port()}", f"--mlflow-port={free_port()}"]) as link:
        api = link.replace("/deployments", "/api")
        weekly = web.get(f"{api}/deployments/name/clean/weekly").raise_for_status().json()
        run = web.post(f"{api}/deployments/{weekly['id']}/create_flow_run", json={}).raise_for_status().json()
        for _ in range(PATIENCE):
            time.sleep(1)
            state = web.get(f"{api}/flow_runs/{run['id']}").json().get("state")  # none if the server is busy
            if state and state["type"] in ("COMPLETED", "FAILED", "CRASHED"):
                return f"{state['type']}: {state['message']}"
    sys.exit("The schedule's run did not end.")


def run(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def wording(text: str) -> str:
    return re.sub(r"\d[\d,]*", "#", " ".join(text.split()))


def follow(page: Path) -> None:
    said = None
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        if language == "python":
            said = run([sys.executable, "-c", text])
        for line in text.splitlines():
            if language == "sh" and line.startswith(("outsift ", "python ")):
                print(f"$ {line}", flush=True)  # noqa: T201
                command = shlex.split(line, comments=True)
                said = {"review": review, "serve": serve}.get(command[1], run)(command)
            elif language == "text" and wording(line) not in wording(said or ""):
                sys.exit(f"{page.name} shows {line!r}, but the command said:\n{said}")
    if said is None:
        sys.exit(f"{page.name} has no example to run.")


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
