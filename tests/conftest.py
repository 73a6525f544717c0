import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from outsift.environment import NO_USAGE_REPORTS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Keep the tests away from the user's own state and servers, before any test module imports Prefect."""
    home = tempfile.mkdtemp(prefix="outsift-tests-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "MLFLOW_", "OUTSIFT_OWN"))]:
        del os.environ[name]
    os.environ.update(OUTSIFT_HOME=home, PREFECT_HOME=f"{home}/prefect", **NO_USAGE_REPORTS)
    Path(home, "prefect").mkdir()


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party tables and reference results, which the repository may not hold."""
    folder = Path(os.environ.get("OUTSIFT_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("needs third-party data: set OUTSIFT_TEST_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def outsift_home():
    return Path(os.environ["OUTSIFT_HOME"]).resolve()


@pytest.fixture(scope="session")
def prefect():
    """One real temporary server for every flow that the tests call, in this process or in a child."""
    from outsift.service.prefect_server import any_prefect

    with any_prefect() as wait_for_server:
        from prefect.settings import PREFECT_API_URL, temporary_settings

        from outsift.flows.connection import connected

        wait_for_server()
        with temporary_settings({PREFECT_API_URL: os.environ["PREFECT_API_URL"]}), connected():
            yield
