import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party tables and reference results, which the repository may not hold."""
    folder = Path(os.environ.get("OUTSIFT_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("needs third-party data: set OUTSIFT_TEST_DATA to its folder")
    return folder


@pytest.fixture(scope="session", autouse=True)
def outsift_home(tmp_path_factory):
    """Keep the tests away from the user's own state and servers."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTSIFT_HOME", str(folder))
        for name in ("PREFECT_API_URL", "PREFECT_HOME", "MLFLOW_TRACKING_URI"):
            patch.delenv(name, raising=False)
        yield folder
