"""Running audits in a child process, since a hung thread cannot be killed. Any failure holds the release."""

import subprocess
import sys
import time
from collections.abc import Collection, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import msgspec

from bloomtally.errors import InputError
from bloomtally.release.auditor import installed
from bloomtally.release.hooks import Case, Verdict
from bloomtally.release.judgement import Judgement, undecided

BUDGET = 20.0
TIMEOUT = 120.0


class AuditRunner:
    """Keeps one child between cases, so that plugins import and compile once."""

    def __init__(self, disabled: Collection[str] = (), timeout: float = TIMEOUT) -> None:
        plugins = installed()
        if unknown := set(disabled) - set(plugins):
            raise InputError(f"audits.disabled names {min(unknown)}, which `bloomtally plugins` does not list")
        self.names = [name for name in plugins if name not in disabled]
        self._timeout, self._closed = timeout, False
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> AuditRunner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def judge(self, case: Case, only: Sequence[str] | None = None) -> Judgement:
        judgement = Judgement()
        while waiting := [name for name in (self.names if only is None else only) if name not in judgement.verdicts]:
            self._run(case, waiting, judgement)
        if only is None:
            judgement.require(case.policy, self.names)
        return judgement

    def _run(self, case: Case, names: list[str], judgement: Judgement) -> None:
        """Collect verdicts until all are in or the child is lost."""

        def fail(name: str, kind: str, reason: str) -> None:
            judgement.failed[name] = kind
            judgement.verdicts[name] = undecided(
                f"The audit {reason}.", "mend the plugin, or list it under audits.disabled"
            )

        name = names[0]
        if self._closed:
            return fail(name, "crash", "was stopped")
        try:
            connection = self._connection()
            connection.send((case, names, self._timeout))
            for name in names:
                started = time.monotonic()
                answered = connection.poll(self._timeout)
                judgement.seconds[name] = time.monotonic() - started
                if not answered:
                    self._end_child()
                    return fail(name, "timeout", f"did not finish within {self._timeout:g} s")
                try:
                    judgement.verdicts[name] = _parsed(connection.recv())
                except ValueError as error:
                    fail(name, "error", str(error))
        except EOFError, OSError:
            self._end_child()
            fail(name, "crash", "ended its process")
        return None

    def _connection(self) -> Connection:
        if self._child and self._child[0].poll() is not None:
            self._end_child()
        if (running := self._child) is None:
            ours, theirs = Pipe()
            with theirs:
                command = [sys.executable, "-P", "-m", "bloomtally.release.auditor", str(theirs.fileno())]
                child = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=2, pass_fds=[theirs.fileno()], process_group=0
                )
            running = self._child = child, ours
        return running[1]

    def close(self) -> None:
        """Another thread may call this, to end an audit that is under way."""
        self._closed = True
        self._end_child()

    def _end_child(self) -> None:
        if running := self._child:
            self._child = None  # The connection closes once no thread holds it.
            running[0].kill()
            running[0].wait()


def _parsed(reply: bytes | str) -> Verdict:
    if isinstance(reply, str):
        raise ValueError(reply)
    try:
        return msgspec.json.decode(reply, type=Verdict)
    except msgspec.DecodeError as error:
        raise ValueError(f"returned a malformed Verdict: {error}") from error
