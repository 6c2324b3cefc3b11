"""A microphone, as 16-bit samples."""

import queue
import time
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hci_collect.acquisition.device import READ_S, Device, DeviceError, Source
from hci_collect.acquisition.network import now
from hci_collect.common.settings import Text
from hci_collect.store.records import Samples, StreamHeader, StreamItem


def sound_library() -> Any:
    try:
        import sounddevice
    except OSError:
        raise DeviceError("PortAudio is missing. On Debian or Ubuntu, install libportaudio2.") from None
    return sounddevice


class Microphone(Device):
    source: Text | None = None
    """Its number or a part of its name. By default, the system's microphone."""
    rate: Annotated[int, Field(ge=8000, le=192_000)] = 16_000
    channels: Annotated[int, Field(ge=1, le=32)] = 1

    def open(self) -> Source:
        return _Input(self, sound_library())

    @property
    def scope(self) -> str:
        return "audio"


class _Input(Source):
    def __init__(self, device: Microphone, sounddevice: Any) -> None:
        self._blocks: queue.SimpleQueue[Samples] = queue.SimpleQueue()
        names = [f"audio{number + 1}" for number in range(device.channels)]
        self.header = StreamHeader("numbers", "Audio", names, device.rate, "int16", stamps="arrival")
        source = int(device.source) if device.source and device.source.isdecimal() else device.source
        try:
            self._stream = sounddevice.InputStream(
                device.rate, device.rate // 50, source, device.channels, "int16", callback=self._receive
            )
            self._stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise DeviceError(
                f'it could not be opened ({error}). "hci-collect devices" lists microphones.'
            ) from None

    def _receive(self, block: Any, count: int, *_: Any) -> None:
        arrival = now()
        stamps = arrival - np.arange(count)[::-1] / self.header.nominal_rate
        self._blocks.put(Samples(stamps, block.copy(), arrival))

    def read(self) -> list[StreamItem]:
        time.sleep(READ_S)
        if self._blocks.empty() and not self._stream.active:
            raise DeviceError("the microphone stopped. Check its cable.")
        return [self._blocks.get() for _ in range(self._blocks.qsize())]

    def close(self) -> None:
        self._stream.close()
