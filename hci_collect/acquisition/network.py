"""LSL's settings for this process, and its outlets."""

from collections.abc import Callable, Sequence
from typing import Any

import pylsl

from hci_collect.store.records import StreamHeader

now: Callable[[], float] = pylsl.local_clock


def configure(network: str = "machine", peers: Sequence[str] = ()) -> None:
    """Must come before any other use of LSL, which would otherwise broadcast to the local network."""
    lines = ["[ports]", "IPv6 = disable"]
    if network == "machine":
        lines += ["[multicast]", "ResolveScope = machine", "ListenAddress = 127.0.0.1"]
    lines += ["[lab]", f"KnownPeers = {{{', '.join(['127.0.0.1', *peers])}}}"]
    # liblsl logs to the terminal from its own threads, and would stall with a terminal that blocks.
    lines += ["[log]", "level = -3"]
    # The inlet's buffer grows on demand; the default reserves five seconds at once.
    lines += ["[tuning]", "InletBufferReserveMs = 500", ""]
    pylsl.set_config_content("\n".join(lines))


def open_outlet(name: str, header: StreamHeader, source_id: str) -> Any:
    formats = {"float64": "double64"}
    channel_format = "string" if header.content == "text" else formats.get(header.dtype, header.dtype)
    info = pylsl.StreamInfo(
        name, header.kind, len(header.channels), header.nominal_rate, channel_format, source_id
    )
    info.set_channel_labels(header.channels)
    if header.units:
        info.set_channel_units(header.units)
    if header.channel_kinds:
        info.set_channel_types(header.channel_kinds)
    return pylsl.StreamOutlet(info)
