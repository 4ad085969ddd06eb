"""The command line, run inside the test's process."""

import contextlib
import io
import json
from dataclasses import dataclass

from bloomtally.cli import run


@dataclass
class Ran:
    code: int
    out: str
    err: str


def cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run([str(argument) for argument in arguments])
    return Ran(code, out.getvalue(), err.getvalue())


def succeed(*arguments):
    ran = cli(*arguments)
    assert ran.code == 0, ran.err
    return ran


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def read_counts(path):
    return {frozenset(row["itemsets"]): row["count"] for row in read_jsonl(path)}
