"""A video of the desktop, during tasks only."""

import time
from typing import Annotated

import mss
import numpy as np
from pydantic import Field

from hci_collect.acquisition.device import Device, DeviceError, Source
from hci_collect.acquisition.network import now
from hci_collect.store.records import Samples, StreamHeader, StreamItem


class Screen(Device):
    monitor: Annotated[int, Field(ge=0)] = 0
    fps: Annotated[float, Field(gt=0, le=60)] = 5
    max_width: Annotated[int, Field(ge=160)] = 1920

    def open(self) -> Source:
        return _Grabber(self)

    @property
    def scope(self) -> str:
        return "screen"


class _Grabber(Source):
    def __init__(self, device: Screen) -> None:
        try:
            self._desktop = mss.MSS()
            self._area = self._desktop.monitors[device.monitor + 1]  # The first is all of them together.
        except (mss.ScreenShotError, IndexError) as error:
            raise DeviceError(
                f"monitor {device.monitor} cannot be recorded ({error}). Check the display."
            ) from None
        scale = min(1.0, device.max_width / self._area["width"])
        size = round(self._area["width"] * scale), round(self._area["height"] * scale)
        self.header = StreamHeader(
            "video", "Screen", [], device.fps, "uint8", frame_size=size, tasks_only=True
        )
        self._due = now()

    def read(self) -> list[StreamItem]:
        import cv2

        if self.step.kind != "task" or now() < self._due:
            time.sleep(0.01)
            return []
        stamp, shot = now(), np.asarray(self._desktop.grab(self._area))
        self._due = max(self._due + 1 / self.header.nominal_rate, stamp + 0.5 / self.header.nominal_rate)
        picture = cv2.resize(
            cv2.cvtColor(shot, cv2.COLOR_BGRA2BGR), self.header.frame_size, interpolation=cv2.INTER_AREA
        )
        return [Samples(np.array([stamp]), picture, stamp)] if self.step.kind == "task" else []

    def close(self) -> None:
        self._desktop.close()
