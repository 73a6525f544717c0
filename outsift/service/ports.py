"""The ports of `outsift serve` and `outsift review`."""

import os
from contextlib import suppress

from outsift.config.base import Settings
from outsift.errors import InputError
from outsift.naming import setting
from outsift.service.processes import free_port

_NEIGHBOURS_TRIED = 20  # before any port will do: a neighbour is likelier to be the same next time


def choose_ports(config: Settings, keys: list[str]) -> dict[str, int]:
    """A port for each of these settings: the one that the user gave, or else the default or a free one after it."""
    ports = {key: _given(key, getattr(config, key)) for key in keys if key in config.model_fields_set}
    for key in keys:
        if key not in ports:
            ports[key] = spare_port(getattr(config, key), set(ports.values()))
    return ports


def _given(key: str, port: int) -> int:
    try:
        return free_port(port)
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise InputError(
            f"Port {port} cannot be used: {reason}. Free it, or choose another with {setting(key)}."
        ) from None


def spare_port(default: int, taken: set[int]) -> int:
    """The default if it is free and not `taken`, or else another."""
    for port in range(default, default + _NEIGHBOURS_TRIED):
        with suppress(OSError):
            if port not in taken:
                return free_port(port)
    return free_port()
