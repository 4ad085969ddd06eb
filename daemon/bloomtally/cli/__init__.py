"""The command line. Commands import what is heavy when they run, so that each pays only for its own."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from bloomtally.errors import BloomtallyError, HeldError, InputError, StaleError

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_HELD, EXIT_STALE = 1, 2, 3, 4


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    from bloomtally.cli.app import build_app
    from bloomtally.cli.console import say

    try:
        build_app(*arguments[:1])(list(arguments), prog_name="bloomtally")
    except SystemExit as ended:
        return int(ended.code or 0)
    except BloomtallyError as error:
        say(*f"bloomtally: {error}".split("\n"))
        codes = {InputError: EXIT_BAD_INPUT, HeldError: EXIT_HELD, StaleError: EXIT_STALE}
        return next((code for kind, code in codes.items() if isinstance(error, kind)), EXIT_FAILED)
    return 0


def main() -> None:
    # Nothing here multiplies large matrices, and BLAS threads spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Imports and results make many objects, and hardly any garbage.
    code = run(sys.argv[1:])
    # Every file is closed by now, and taking the compiler apart would cost a tenth of a second.
    for stream in (sys.stdout, sys.stderr):
        with suppress(BrokenPipeError):
            stream.flush()
    os._exit(code)
