"""The state folder: one worker at a time, and a folder for each partition."""

import fcntl
from pathlib import Path

from bloomtally.errors import InputError


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = (path / "lock").open("ab")
        except OSError as error:
            raise InputError(f"cannot use {path} as --state-dir: {error.strerror}") from error
        try:
            # The kernel lets go when the process ends, however it ends.
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise InputError(f"another worker is using {path}: give each its own --state-dir") from None

    def partition(self, number: int) -> Path:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.path / f"partition-{number}"

    def partitions(self) -> set[int]:
        numbers = (path.name.removeprefix("partition-") for path in self.path.glob("partition-*"))
        return {int(number) for number in numbers if number.isdigit()}

    def close(self) -> None:
        self._lock.close()
