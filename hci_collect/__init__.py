"""Run computer-task studies, record face and body on one clock, and analyse them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hci_collect.common.errors import UserError

if TYPE_CHECKING:
    from os import PathLike

    from hci_collect.study.session import Session, Study

__version__ = "0.1.0"
__all__ = ["UserError", "open_session", "open_study"]


def open_session(path: str | PathLike[str]) -> Session:
    """One session file. Streams and video are read only when asked for."""
    from hci_collect.study.session import Session

    return Session(path)


def open_study(path: str | PathLike[str]) -> Study:
    """Every session file under a folder."""
    from hci_collect.study.session import Study

    return Study(path)
