"""The child process that runs audits. It takes cases on a socket, and sends back a verdict for each plugin."""

import signal
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import EntryPoint, entry_points
from multiprocessing.connection import Connection

import msgspec
import pluggy

from bloomtally.release import hooks
from bloomtally.release.hooks import Case, Verdict


def installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in sorted(entry_points(group=hooks.PROJECT), key=lambda e: e.name)}


def load(entry: EntryPoint) -> Callable[..., list[object]]:
    """A manager for each plugin, so that a failure has one culprit."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(entry.load(), entry.name)
    manager.check_pending()
    return manager.hook.bloomtally_audit


def _judge(entry: EntryPoint, case: Case) -> bytes | str:
    """A verdict as JSON, or why there is none."""
    try:
        returned = load(entry)(case=case)
        if len(returned) != 1 or not isinstance(returned[0], Verdict):
            return "returned something that is not a Verdict"
        return msgspec.json.encode(returned[0], enc_hook=lambda number: number.item())
    except Exception as error:
        return f"raised {type(error).__name__}: {error}"[:500]


def _requests(connection: Connection) -> Iterator[tuple[Case, list[str], float]]:
    while True:
        try:
            yield connection.recv()
        except EOFError, OSError:
            return


def serve(connection: Connection) -> None:
    for case, names, timeout in _requests(connection):
        plugins = installed()
        for name in names:
            # The parent kills a hung audit. Should the parent die first, the alarm does.
            signal.alarm(int(timeout) + 5)
            connection.send(_judge(plugins[name], case) if name in plugins else "is no longer installed")
            signal.alarm(0)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
