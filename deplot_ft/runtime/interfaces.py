"""Makes gloo, which carries our control messages, use the network card that NCCL uses."""

import os
import socket
from collections.abc import Sequence

import psutil

# What NCCL tries, in order, when NCCL_SOCKET_IFNAME is not set.
NCCL_DEFAULTS = ("ib", "^docker,lo,virbr")


def follow_nccl(across_gpu_nodes: bool) -> None:
    """Left alone, gloo listens where the host's name resolves, which is often the loopback or the wrong network."""
    chosen = os.environ.get("NCCL_SOCKET_IFNAME")
    if "GLOO_SOCKET_IFNAME" in os.environ or not (chosen or across_gpu_nodes):
        return
    status = psutil.net_if_stats()
    cards = [
        name
        for name, addresses in psutil.net_if_addrs().items()
        if name in status and status[name].isup and any(address.family == socket.AF_INET for address in addresses)
    ]
    for pattern in [chosen] if chosen else NCCL_DEFAULTS:
        if matches := matching(pattern, cards):
            os.environ["GLOO_SOCKET_IFNAME"] = matches[0]  # gloo takes exact names only.
            return


def matching(pattern: str, cards: Sequence[str]) -> list[str]:
    """NCCL's syntax: a list of prefixes, after `^` to exclude them and `=` for exact names."""
    excludes, names = pattern.startswith("^"), pattern.removeprefix("^")
    is_exact, listed = names.startswith("="), tuple(names.removeprefix("=").split(","))
    return [card for card in cards if (card in listed if is_exact else card.startswith(listed)) != excludes]
