"""Readers, by name. A reader's key follows from the owner's secret and the name, so nothing lists the keys made."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bloomtally.client.producer.session import Session
from bloomtally.errors import InputError, LimitError
from bloomtally.limits import READERS
from bloomtally.wire.control import JOB_NAME, ReaderRemoved, Recipient

UNNAMED = "(unnamed)"  # How the reader that has no name is shown. No name can be spelled like it.


def reader_name(name: str) -> str:
    if name in ("", UNNAMED):
        return ""
    if not re.match(JOB_NAME, name):
        raise InputError(f"a reader's name is up to 64 letters, digits, dots, dashes and underscores, not {name!r}")
    return name


@dataclass(frozen=True)
class ReaderState:
    name: str
    jobs: tuple[str, ...]
    removed: bool


class Readers:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _recipient(self, name: str) -> Recipient:
        name = reader_name(name)
        return Recipient(self._session.key.reader_address(name).hex(), self._session.names.seal(name))

    def name_of(self, recipient: Recipient) -> str:
        return self._session.names.open(recipient.name) or UNNAMED

    def recipients(self, names: Sequence[str]) -> tuple[Recipient, ...]:
        """For a job that is to go to these readers."""
        recipients = tuple(map(self._recipient, sorted(set(map(reader_name, names)))))
        if len(recipients) > READERS:
            raise LimitError(f"a job may have {READERS:,} readers: let some of them share a key")
        removed = self._session.control.catch_up().removed_readers
        for recipient in recipients:
            if recipient.address in removed:
                raise InputError(f"the reader {self.name_of(recipient)} was removed for good: give --reader a new name")
        return recipients

    def all(self) -> list[ReaderState]:
        """Those that a job names, and those that were removed."""
        view = self._session.control.catch_up()
        jobs: dict[Recipient, list[str]] = {reader: [] for reader in view.removed_readers.values()}
        for name, job in sorted(view.jobs.items()):
            for reader in job.readers:
                jobs.setdefault(reader, []).append(name)
        states = (ReaderState(self.name_of(reader), tuple(names), not names) for reader, names in jobs.items())
        return sorted(states, key=lambda state: state.name)

    def remove(self, name: str) -> ReaderState:
        """Take the name off every job, for good. Returns how it stood before."""
        recipient = self._recipient(name)
        states = {state.name: state for state in self.all()}
        # A misspelt name must not look like a success. The unnamed reader is a default, and so may be on no job yet.
        if (shown := self.name_of(recipient)) not in states and shown != UNNAMED:
            raise InputError(f"no job goes to a reader called {name!r}: see `bloomtally readers list`")
        self._session.channel.send("control", ReaderRemoved(reader=recipient))
        return states.get(shown, ReaderState(shown, (), False))
