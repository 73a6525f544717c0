"""Which of a server's deployments are this home's. A server can be shared, and a name belongs to whoever came last."""

import re
import secrets
import socket
from pathlib import Path

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterTags
from prefect.client.schemas.responses import DeploymentResponse

from outsift.files import replace_file
from outsift.home import home
from outsift.tasks.prefect_api import every, on_own_server

TAG = "outsift"
_OWNER_TAG = "outsift:"


def owner() -> str:
    """This home's name, such as `laptop-3f9c`. It is stored, because a laptop's name changes with its network."""
    path = home() / "owner"
    if not path.exists():
        machine = re.sub(r"[^\w-].*", "", socket.gethostname())
        replace_file(path, f"{machine}-{secrets.token_hex(2)}".encode())
    return path.read_text(encoding="utf-8").strip()


def tags() -> list[str]:
    """What marks a deployment as this home's."""
    return [TAG, _OWNER_TAG + owner()]


def new_name(name: str) -> str:
    """What the server is to call a deployment that it does not have yet."""
    return name if on_own_server() else f"{name} ({owner()})"


def outsift_deployments(client: SyncPrefectClient) -> list[DeploymentResponse]:
    """Everyone's."""
    return every(
        client.read_deployments, deployment_filter=DeploymentFilter(tags=DeploymentFilterTags(all_=[TAG]))
    )


def is_ours(found: DeploymentResponse) -> bool:
    """Whether this home registered it. Version 0.1 recorded no owner."""
    return _owners(found) == {owner()} or (not _owners(found) and on_own_server())


def can_take_over(found: DeploymentResponse, work_pool: str, source: str | None) -> bool:
    """Whether a deployment of the wanted name is that same job, although this home's name is not on it."""
    if found.work_pool_name:  # which needs no home, so a CI job may register it from a new one each time
        return runs_from_here(found, work_pool if _owners(found) else found.work_pool_name)
    # One from version 0.1 that is not paused is being served by a colleague.
    return not _owners(found) and found.paused and found.parameters.get("config", {}).get("source") == source


def runs_from_here(found: DeploymentResponse, work_pool: str) -> bool:
    """Whether it runs where this `serve` would run it: on the runner, or on that pool and in this folder."""
    in_this_folder = found.job_variables.get("working_dir") == str(Path.cwd())
    return (found.work_pool_name or "") == work_pool and (in_this_folder or not work_pool)


def _owners(found: DeploymentResponse) -> set[str]:
    return {tag.removeprefix(_OWNER_TAG) for tag in found.tags if tag.startswith(_OWNER_TAG)}
