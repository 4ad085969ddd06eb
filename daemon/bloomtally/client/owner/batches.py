"""Listing what was sent, and taking batches back."""

from bloomtally.client.producer.files import Sent, described
from bloomtally.client.producer.session import Session
from bloomtally.errors import InputError
from bloomtally.wire.control import retractions


class Batches:
    def __init__(self, session: Session) -> None:
        self._session = session

    def all(self) -> list[Sent]:
        view = self._session.control.catch_up()
        batches = (described(self._session, view, batch) for batch in view.batches.values())
        return sorted(batches, key=lambda sent: sent.time)

    def retract(self, name: str, every: bool = False) -> list[Sent]:
        """By name or by id."""
        known = [sent for sent in self.all() if name in (sent.name, sent.id)]
        if not known:
            raise InputError(f"no batch is called {name!r}: see `bloomtally batches list`")
        if len(live := [sent for sent in known if not sent.retracted]) > 1 and not every:
            ids = ", ".join(sent.id for sent in live[:5])
            raise InputError(f"{len(live)} batches are called {name!r}: give the id of one ({ids}), or add --all")
        self._session.channel.send("control", *retractions([sent.id for sent in live]))
        return live
