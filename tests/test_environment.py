"""What an import does to the environment of the program that makes it."""

import json
import subprocess
import sys

import pytest

from tests.processes import new_user

USAGE_REPORTS = {
    "DO_NOT_TRACK",
    "PREFECT_SERVER_ANALYTICS_ENABLED",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY",
    "MLFLOW_DISABLE_TELEMETRY",
    "MLFLOW_MODEL_CATALOG_URI",
}
OWN_SERVER = {
    "PREFECT_HOME",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS",
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS",
}


@pytest.mark.parametrize(
    ("module", "given", "changed"),
    [
        ("outsift", {}, set()),
        ("outsift.tasks", {}, set()),
        ("outsift.tracking", {"DO_NOT_TRACK": "0"}, USAGE_REPORTS - {"DO_NOT_TRACK"}),
        ("outsift.flows", {"PREFECT_API_URL": "http://127.0.0.1:1/api"}, USAGE_REPORTS),
        ("outsift.flows", {}, USAGE_REPORTS | OWN_SERVER),
    ],
)
def test_an_import_sets_only_the_documented_variables(module, given, changed, tmp_path):
    program = (
        f"import json, os; before = dict(os.environ); import {module}; "
        "print(json.dumps(list(dict(os.environ.items() - before.items()))))"
    )
    environment = {k: v for k, v in new_user(tmp_path / "home").items() if k not in USAGE_REPORTS} | given
    assert (
        set(json.loads(subprocess.check_output([sys.executable, "-c", program], env=environment))) == changed
    )
    assert (tmp_path / "home").exists() == ("PREFECT_HOME" in changed)
