"""The desk thread: quick replies, which must not wait behind a count, and small writes that keep topics tidy."""

import threading
from collections.abc import Callable

from bloomtally.wire.replies import Accepted, JobReport, Status
from bloomtally.wire.requests import StatusRequest
from bloomtally.wire.view import View
from bloomtally.worker.ingest.ingest import Ingest
from bloomtally.worker.ingest.snapshot import Inspect
from bloomtally.worker.membership import Assignment
from bloomtally.worker.setting import Setting

_INSPECTION_SECONDS = 1.5  # If ingest is busy for longer, a status shows its last snapshots.
_REPORT_SECONDS = 1.0


class Desk:
    def __init__(self, setting: Setting, ingest: Ingest, reports: Callable[[], list[JobReport]]) -> None:
        self.wake = threading.Event()
        self._setting = setting
        self._ingest = ingest
        self._reports = reports
        self._greeted: set[str] = set()
        self._deleted: set[str] = set()
        self._report_at = 0.0

    def step(self, assignment: Assignment, view: View) -> bool:
        setting = self._setting
        now = setting.clock.steady()
        self._greeted &= view.requests.keys()
        new = [asked.request for name, asked in view.requests.items() if name not in self._greeted]
        for request in new:
            if isinstance(request, StatusRequest):
                setting.channel.send("replies", self._status(request, view))
            else:
                setting.channel.send("replies", Accepted(request=request.id, worker=setting.name))
            self._greeted.add(request.id)
        if now >= self._report_at:
            self._report_at = now + _REPORT_SECONDS
            setting.rejects.report()
        if assignment.leading:
            self._delete_needless(view, now)
        return bool(new)

    def _status(self, request: StatusRequest, view: View) -> Status:
        self._ingest.ask(inspection := Inspect(tuple(request.accept)))
        inspection.done.wait(_INSPECTION_SECONDS)
        return Status(
            request=request.id,
            worker=self._setting.name,
            claimed=view.claim.partitions if view.claim else 0,
            partitions=[snapshot.status() for snapshot in self._ingest.snapshots.values()],
            jobs=self._reports(),
        )

    def _delete_needless(self, view: View, now: float) -> None:
        """Announcements that brought nothing new, and requests whose senders must have died."""
        expired = (key for asked in view.requests.values() if now > asked.deadline for key in asked.record_keys)
        needless = {*view.needless, *expired}
        self._setting.channel.delete("control", needless - self._deleted)
        self._deleted = needless
