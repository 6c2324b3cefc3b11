"""One sitting from preflight to session file. The command line, the demo and the console all use this."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hci_collect.acquisition.device import DeviceError
from hci_collect.acquisition.network import now
from hci_collect.acquisition.recorder_link import RecorderLink
from hci_collect.acquisition.room import Room, load_room
from hci_collect.common.errors import UserError, all_of
from hci_collect.common.files import make_private_folder
from hci_collect.common.findings import Finding
from hci_collect.common.settings import require_plain_name
from hci_collect.protocol.load import load_protocol
from hci_collect.protocol.steps import Consent
from hci_collect.runner import desktop, preflight
from hci_collect.runner.autopilot import Autopilot
from hci_collect.runner.conductor import Conductor, Stage
from hci_collect.runner.desk import KEYS_HELP, Desk
from hci_collect.runner.minutes import Minutes, next_index
from hci_collect.runner.opening import open_presenter, window_problem
from hci_collect.runner.presenter import Answer, Command
from hci_collect.runner.signals import OnsetSignals
from hci_collect.store.paths import SessionPaths
from hci_collect.store.session_log import SessionLog
from hci_collect.study import enrolment


@dataclass(frozen=True)
class RunOptions:
    protocol: Path
    devices: Path | Room
    participant: str
    session: int = 1
    out: Path = Path("sessions")
    resume: bool = False
    headless: bool = False
    autopilot: Path | None = None
    speed: float = 1.0
    accept_warnings: bool = False
    wait_for_start: bool = False  # Stay in preflight until the console says start.
    read_terminal: bool = False


def run_session(options: RunOptions, say: Callable[[str], None] = print) -> tuple[Path | None, str]:
    """The session file, if anything was recorded, and `complete`, `aborted` or `declined`."""
    desk = Desk(say)
    try:
        return _Sitting(options, desk).run()
    finally:
        desk.finish_saying()


@contextmanager
def _folder_if_used(folder: Path) -> Iterator[None]:
    make_private_folder(folder)
    try:
        yield
    finally:
        with suppress(OSError):
            folder.rmdir()


class _Sitting:
    def __init__(self, options: RunOptions, desk: Desk) -> None:
        self._options, self._desk = options, desk
        self._protocol, self._room, self._autopilot, _ = all_of(
            lambda: load_protocol(options.protocol),
            lambda: load_room(options.devices) if isinstance(options.devices, Path) else options.devices,
            lambda: Autopilot(options.autopilot) if options.autopilot else None,
            lambda: require_plain_name("participant", options.participant),
        )
        self._simulated = bool(self._autopilot) or options.speed != 1 or self._room.is_simulated
        self._folder = self._protocol.folder.absolute()
        self._paths = SessionPaths.of(
            options.out, self._protocol.settings.name, options.participant, options.session
        )
        self._minutes: Minutes | None = None
        self._conductor: Conductor | None = None
        self._signals: OnsetSignals | None = None
        self._alarms: dict[str, str] = {}
        self._alarm_lock = threading.RLock()
        self._paused_for_recorder = False

    def run(self) -> tuple[Path | None, str]:
        from hci_collect.store.finalise import finalise

        options, paths = self._options, self._paths
        with _folder_if_used(paths.file.parent), paths.lock():
            if options.resume:
                self._enrolment = enrolment.reopen(paths, self._simulated)
            else:
                self._enrolment = enrolment.enrol(
                    self._protocol, paths, options.participant, options.session, self._simulated
                )
            try:
                with self._open_desk():
                    try:
                        outcome = self._record()
                    finally:
                        self._desk.state = "ending"
                        if paths.recording.exists():
                            self._desk.say("Writing the session file ...")
                            finalise(paths)
            finally:
                enrolment.release_slot(paths, options.participant)
        return (paths.file if paths.file.exists() else None), outcome

    @contextmanager
    def _open_desk(self) -> Iterator[None]:
        options, desk = self._options, self._desk
        desk.facts |= {
            "participant": options.participant,
            "session": options.session,
            "simulated": self._simulated,
        }
        desk.serve(self._paths.live)
        desktop.never_stop_for_terminal()
        if options.read_terminal and sys.stdin.isatty():
            desk.listen_to_terminal()
        stops = (signal.SIGINT, signal.SIGTERM)
        before = [
            signal.signal(stop, lambda *_: desk.submit(Command("abort", "interrupted"))) for stop in stops
        ]
        try:
            yield
        finally:
            for stop, handler in zip(stops, before, strict=True):
                signal.signal(stop, handler)
            self._paths.live.unlink(missing_ok=True)

    def _record(self) -> str:
        plan, first = self._enrolment.plan, next_index(self._enrolment.earlier_steps)
        self._steps = [planned.step for planned in plan.steps[first:]]
        with ExitStack() as stack:
            self._recorder = RecorderLink(self._room, self._on_alarms)
            stack.callback(self._close_log)
            stack.enter_context(self._recorder)
            stack.callback(lambda: self._signals.close() if self._signals else None)
            self._desk.views |= {
                "status": self._status,
                "preview": lambda: self._status() | {"previews": self._recorder.preview()},
            }
            warnings = self._pass_preflight()
            assert self._signals
            presenter = stack.enter_context(
                open_presenter(self._protocol, self._room.settings.display, self._options.headless)
            )
            minutes = self._start_minutes(warnings)
            stage = Stage(
                *(presenter, self._desk, minutes, self._signals, self._folder, self._paths.kept_files),
                *(self._recorder.set_step, self._on_consent, self._autopilot, self._options.speed),
            )
            self._conductor = conductor = Conductor(plan, stage)
            conductor.run_commands(self._protocol.settings.before)
            stack.callback(conductor.run_commands, self._protocol.settings.after)
            if not any(isinstance(step, Consent) for step in self._steps):
                has_consent = any(isinstance(planned.step, Consent) for planned in plan.steps)
                self._start_recording(self._enrolment.refused_scopes, keep_held=not has_consent)
            status = "complete" if conductor.run(first) else "aborted"
            minutes.log.set_attributes(status=status, ended_at=now())
            return status if minutes.log.folder or self._desk.state == "ending" else "declined"

    def _close_log(self) -> None:
        if self._minutes:
            self._minutes.log.close()

    def _findings(self) -> Iterator[Finding]:
        options, settings, plan = self._options, self._protocol.settings, self._enrolment.plan
        if not options.headless and (problem := window_problem()):
            yield Finding("error", "window", problem)
        if (
            options.headless
            and not self._autopilot
            and (asking := next((s for s in self._steps if s.asks), None))
        ):
            yield Finding(
                "error",
                asking.label,
                "nobody can answer it without a window. Add --autopilot, or drop --headless.",
            )
        yield from (
            Finding("warning", "autopilot", text)
            for text in (self._autopilot.rehearse(plan) if self._autopilot else ())
        )
        yield from preflight.check_programs(
            self._steps, settings.before + settings.after, self._folder, bool(self._autopilot)
        )
        yield from preflight.check_materials(self._steps, self._folder, not options.headless)
        yield from (
            Finding("warning", "protocol", text)
            for text in enrolment.protocol_changes(self._protocol, self._paths, self._simulated)
        )
        try:
            self._signals = self._signals or OnsetSignals(self._room.settings)
        except DeviceError as error:
            yield Finding("error", "trigger", str(error))
        if not self._room.settings.trigger and any(step.trigger for step in self._steps):
            yield Finding(
                "warning",
                "trigger",
                'the protocol has trigger codes. Add "trigger: {port: ...}" to the device file.',
            )
        from_devices, bytes_per_second = self._recorder.check()
        yield from from_devices
        seconds = preflight.planned_seconds(self._steps, self._folder) / options.speed
        earlier = self._paths.file.stat().st_size if self._paths.file.exists() else 0
        yield preflight.check_disk(self._paths.file.parent, bytes_per_second * seconds + earlier / 2)

    def _pass_preflight(self) -> list[Finding]:
        """Returns the warnings that the operator accepted."""
        desk, options = self._desk, self._options
        while desk.state == "checking":
            desk.say("Preflight ...")
            findings = list(self._findings())
            desk.facts["findings"] = [asdict(finding) for finding in findings]
            errors, warnings = ([f for f in findings if f.level == level] for level in ("error", "warning"))
            for finding in findings:
                if finding.level != "error" or options.wait_for_start:
                    desk.say(finding.line)
            if errors and not options.wait_for_start:
                raise UserError(*map(str, errors), "The session was not started, and nothing was recorded.")
            desk.state = "blocked" if errors else "ready"
            if not options.wait_for_start:
                self._ask_to_start(bool(warnings) and not options.accept_warnings and not self._autopilot)
            while not desk.take():
                time.sleep(0.02)
        if desk.state == "ending":
            raise UserError("The session was not started, and nothing was recorded.")
        return warnings

    def _ask_to_start(self, needs_confirming: bool) -> None:
        desk, at_terminal = self._desk, self._options.read_terminal and sys.stdin.isatty()
        if not needs_confirming:
            desk.submit(Command("start"))
        elif at_terminal:
            desk.say("Start despite the warnings? Type y (start), check (look again) or q (end), then Enter.")
        elif self._options.read_terminal and sys.stdin.readline().strip().lower() in ("y", "yes"):
            desk.submit(Command("start"))
        else:
            raise UserError(
                "The warnings were not confirmed, so nothing was recorded. Fix them, or add --yes."
            )
        if at_terminal and not needs_confirming:
            desk.say(KEYS_HELP)

    def _start_minutes(self, warnings: list[Finding]) -> Minutes:
        sources = {
            f"source {name.replace('/', ' - ')}": text
            for name, text in list(self._protocol.sources.items())[1:]
        }
        documents = {
            "protocol.yaml": next(iter(self._protocol.sources.values())),
            "devices.yaml": self._room.text,
        }
        documents |= sources | {enrolment.PLAN: self._enrolment.plan.to_json()}
        minutes = Minutes(
            SessionLog(self._enrolment.attributes, documents, now()), self._enrolment.earlier_steps
        )
        if self._options.resume:
            minutes.event("resume")
        for warning in warnings:
            minutes.event("preflight_warning", str(warning))
        self._minutes = minutes
        self._on_alarms()
        return minutes

    def _on_consent(self, answers: list[Answer]) -> bool:
        if answers[0].value:
            self._start_recording(
                [a.item.removeprefix("scope:") for a in answers[1:] if not a.value], keep_held=False
            )
        return bool(answers[0].value)

    def _start_recording(self, refused_scopes: list[str], keep_held: bool) -> None:
        assert self._minutes
        folder = self._minutes.log.open(self._paths.recording, self._enrolment.segment_number)
        self._recorder.record(folder, refused_scopes, keep_held)

    def _status(self) -> dict[str, Any]:
        return {
            "time_left": self._conductor.time_left if self._conductor else None,
            "alarms": self._recorder.alarms,
            "streams": {name: asdict(stream) for name, stream in self._recorder.status.streams.items()},
        }

    def _on_alarms(self) -> None:
        if not self._minutes:
            return
        with self._alarm_lock, suppress(OSError):  # A full disk must not silence its own alarm.
            before, alarms = self._alarms, self._recorder.alarms
            self._alarms = alarms
            if "disk" in alarms:
                self._desk.submit(Command("abort", "the disk is full"))
            if "recorder" in alarms and self._desk.state == "running":
                self._paused_for_recorder = True
                self._desk.submit(Command("pause", "the recorder stopped"))
            elif "recorder" not in alarms and self._paused_for_recorder:
                self._paused_for_recorder = False
                self._desk.submit(Command("continue", "the recorder is back"))
            for name in alarms.keys() - before.keys():
                self._desk.say(f"ALARM {name}: {alarms[name]}")
                self._minutes.event("alarm", f"{name}: {alarms[name]}")
            for name in before.keys() - alarms.keys():
                self._desk.say(f"{name} is back.")
                self._minutes.event("alarm_cleared", name)
