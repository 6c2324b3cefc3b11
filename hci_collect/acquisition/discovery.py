"""What is plugged in or publishing, as lines of a device file."""

import json
from collections.abc import Iterator
from contextlib import suppress

import pylsl
from serial.tools import list_ports

from hci_collect.acquisition import camera, network
from hci_collect.acquisition.device import DeviceError
from hci_collect.acquisition.microphone import sound_library
from hci_collect.acquisition.serial_port import usb_id

Found = tuple[str, dict[str, object], str]  # A name for it, its settings, and a remark.


def _cameras() -> Iterator[Found]:
    import cv2
    from cv2_enumerate_cameras import enumerate_cameras, supported_backends

    backend = (
        cv2.CAP_DSHOW
        if camera.DEFAULT_BACKEND == "dshow"
        else next(b for b in supported_backends if b != cv2.CAP_GSTREAMER)
    )
    for info in enumerate_cameras(backend):
        yield "camera", {"type": "camera", "source": info.index}, info.name


def _ports() -> Iterator[Found]:
    for port in sorted(list_ports.comports()):
        address = {"usb": usb_id(port)} if port.vid else {"port": port.device}
        address |= {"serial_number": port.serial_number} if port.serial_number else {}
        yield (
            "serial",
            {"type": "serial", **address, "baud": 115200, "channels": ["value"]},
            f"{port.device} {port.description}",
        )


def _microphones() -> Iterator[Found]:
    with suppress(DeviceError):
        for device in sound_library().query_devices():
            if device["max_input_channels"]:
                yield "microphone", {"type": "microphone", "source": device["index"]}, device["name"]


def _streams() -> Iterator[Found]:
    visible = pylsl.resolve_streams(1.5)
    for info in visible:
        settings = {"type": "lsl", "name": info.name()}
        if sum(other.name() == info.name() for other in visible) > 1:
            settings |= {"source_id": info.source_id()} if info.source_id() else {"host": info.hostname()}
        yield (
            "lsl",
            settings,
            f"{info.type()}, {info.channel_count()} ch at {info.nominal_srate():g} Hz, on {info.hostname()}",
        )


def device_file_lines(lab_network: bool, peers: list[str]) -> list[str]:
    network.configure("lab" if lab_network else "machine", peers)
    lines, kinds = [], []
    for kind, settings, remark in (*_cameras(), *_ports(), *_microphones(), *_streams()):
        kinds.append(kind)
        written = ", ".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()
        )
        lines.append(f"  {kind}{kinds.count(kind)}: {{{written}}}  # {' '.join(remark.split())}")
    head = ["network: lab"] * lab_network + [f"peers: {json.dumps(peers)}"] * bool(peers)
    absent = [kind for kind in ("camera", "serial", "microphone", "lsl") if kind not in kinds]
    return [
        *head,
        "devices:" if lines else "devices: {}",
        *lines,
        *([f"# None found of: {', '.join(absent)}."] if absent else []),
    ]
