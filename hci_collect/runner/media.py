"""Reading and playing the videos and sounds of a protocol."""

import functools
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from hci_collect.acquisition.microphone import sound_library
from hci_collect.common.errors import UserError


@dataclass(frozen=True)
class MediaInfo:
    seconds: float
    has_video: bool
    has_sound: bool


@functools.cache
def probe(path: Path) -> MediaInfo:
    try:
        with av.open(str(path.absolute())) as container:
            streams = container.streams
            if not container.duration:
                raise UserError(f"{path}: the file does not state its length. Convert it to MP4 or WAV.")
            next(container.decode(*(streams.video[:1] or streams.audio[:1])))
            return MediaInfo(container.duration / av.time_base, bool(streams.video), bool(streams.audio))
    except (av.FFmpegError, StopIteration):
        raise UserError(f"{path}: this is not a playable video or sound. Convert it to MP4 or WAV.") from None


def video_frames(path: Path) -> Iterator[tuple[float, av.VideoFrame]]:
    """Frames with their seconds from the start."""
    with av.open(str(path.absolute())) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        start = (container.start_time or 0) / av.time_base
        for number, frame in enumerate(container.decode(stream)):
            yield (
                (number / float(stream.guessed_rate or 30) if frame.pts is None else frame.time - start),
                frame,
            )


class Loudspeaker:
    """Plays a file's sound from a thread."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stream = sound_library().OutputStream(channels=2, dtype="int16", latency=0.05)
        self.latency: float = self._stream.latency
        self.problem = ""
        self._stopping = threading.Event()

    def play(self, position: float) -> None:
        threading.Thread(target=self._feed, args=(position,), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _feed(self, position: float) -> None:
        rate = int(self._stream.samplerate)
        resampler, to_skip = av.AudioResampler("s16", "stereo", rate, rate // 50), round(position * rate)
        try:
            with av.open(str(self._path.absolute())) as container, self._stream:
                decoded: Any = container.decode(audio=0)
                for block in (
                    block
                    for frames in (decoded, [None])
                    for frame in frames
                    for block in resampler.resample(frame)
                ):
                    samples = block.to_ndarray().reshape(-1, 2)
                    if self._stopping.is_set():
                        self._stream.abort()
                        return
                    if to_skip < len(samples):
                        self._stream.write(samples[max(0, to_skip) :])
                    to_skip -= len(samples)
        except (av.FFmpegError, sound_library().PortAudioError) as error:
            self.problem = str(error)
