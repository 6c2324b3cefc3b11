"""OpenBCI, Muse, EmotiBit and every other board that BrainFlow drives."""

import time
from contextlib import suppress
from typing import Annotated, Any, Literal

from hci_collect.acquisition.device import Device, DeviceError, Source
from hci_collect.acquisition.network import now
from hci_collect.common.errors import suggest
from hci_collect.common.settings import AnyCase, Text
from hci_collect.store.records import Samples, StreamHeader, StreamItem

# Boards give the same rows several names, as their pins can take any electrode. The first name wins.
_ROW_KINDS = (
    "eeg",
    "eda",
    "ppg",
    "ecg",
    "emg",
    "eog",
    "accel",
    "gyro",
    "magnetometer",
    "temperature",
    "analog",
)
_UNITS = {"eeg": "microvolts", "ecg": "microvolts", "emg": "microvolts", "eog": "microvolts"}
_COUNTS_TO_256 = ("CYTON_BOARD", "SYNTHETIC_BOARD")  # Other boards number packets, not samples.


class BrainFlowDevice(Device):
    board: str
    """BrainFlow's name for it, such as cyton, muse_2, emotibit or synthetic."""
    preset: Annotated[Literal["default", "auxiliary", "ancillary"], AnyCase] = "default"
    serial_port: Text = ""
    mac_address: Text = ""
    serial_number: Text = ""
    ip_address: Text = ""
    ip_port: int = 0

    @property
    def board_name(self) -> str:
        return self.board.upper().replace("-", "_").replace(" ", "_").removesuffix("_BOARD") + "_BOARD"

    @property
    def is_simulated(self) -> bool:
        return self.board_name == "SYNTHETIC_BOARD"

    def open(self) -> Source:
        try:
            from brainflow import board_shim
        except ImportError:
            raise DeviceError(
                'BrainFlow is not installed. Install hci-collect with the "brainflow" extra.'
            ) from None
        boards = board_shim.BoardIds.__members__
        if self.board_name not in boards:
            names = [name.removesuffix("_BOARD").lower() for name in boards]
            raise DeviceError(f'BrainFlow has no board "{self.board}". {suggest(self.board, names)}')
        try:
            return _Board(self, board_shim)
        except board_shim.BrainFlowError as error:
            raise DeviceError(
                f"the board did not start ({error}). Switch it on and check its port."
            ) from None


class _Board(Source):
    def __init__(self, device: BrainFlowDevice, api: Any) -> None:
        api.BoardShim.disable_board_logger()
        board_id = api.BoardIds[device.board_name]
        self._preset = api.BrainFlowPresets[f"{device.preset.upper()}_PRESET"]
        self._layout = layout = api.BoardShim.get_board_descr(board_id, self._preset)
        labels = dict(
            zip(layout.get("eeg_channels", []), layout.get("eeg_names", "").split(","), strict=False)
        )
        rows: dict[int, tuple[str, str]] = {}
        for kind in _ROW_KINDS:
            for number, row in enumerate(layout.get(f"{kind}_channels", []), 1):
                rows.setdefault(row, (labels.get(row) or f"{kind}{number}", kind))
        self._rows = list(rows)
        names, kinds = map(list, zip(*rows.values(), strict=True))
        self.header = StreamHeader(
            "numbers",
            kinds[0].upper(),
            names,
            layout["sampling_rate"],
            "float64",
            units=[_UNITS.get(kind, "") for kind in kinds],
            channel_kinds=[kind.upper() for kind in kinds],
            stamps="device",  # Unix time, which the participant can change.
            counter_modulus=256 if device.board_name in _COUNTS_TO_256 else 0,
            source=layout["name"],
        )
        parameters = api.BrainFlowInputParams()
        for name in ("serial_port", "mac_address", "serial_number", "ip_address", "ip_port"):
            setattr(parameters, name, getattr(device, name))
        self._board, self._error = api.BoardShim(board_id, parameters), api.BrainFlowError
        self._board.prepare_session()
        self._board.start_stream()

    def read(self) -> list[StreamItem]:
        time.sleep(0.02)  # Arrivals tie its clock to ours, so they must be prompt.
        block = self._board.get_board_data(preset=self._preset)
        if not block.size:
            return []
        counter = (
            block[self._layout["package_num_channel"]].astype("int64")
            if self.header.counter_modulus
            else None
        )
        return [Samples(block[self._layout["timestamp_channel"]], block[self._rows].T, now(), counter)]

    def close(self) -> None:
        with suppress(self._error):
            self._board.release_session()
