"""Runs that start together, and servers that are not there."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from outsift.service.processes import free_port
from tests.processes import new_user, outsift

pytestmark = pytest.mark.e2e


def test_four_first_runs_at_once_all_succeed(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        runs = list(
            pool.map(lambda _: outsift("clean", "sklearn:iris", "--no-evaluate", cwd=tmp_path), range(4))
        )
    assert [run.returncode for run in runs] == [0] * 4, [run.stderr for run in runs]
    assert len(list(tmp_path.glob("outsift-results/*/summary.json"))) == 4


@pytest.mark.parametrize("setting", ["MLFLOW_TRACKING_URI", "PREFECT_API_URL"])
def test_an_unreachable_server_is_named_without_its_password(setting, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    environment = new_user(tmp_path / "home") | {setting: f"http://ada:hunter2@{address}"}
    done = outsift(
        "clean", "sklearn:iris", cwd=tmp_path, env=environment | {"PREFECT_HOME": str(tmp_path / "home")}
    )
    assert done.returncode == 1
    assert address in done.stderr and setting in done.stderr
    assert "hunter2" not in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "outsift-results").exists()
