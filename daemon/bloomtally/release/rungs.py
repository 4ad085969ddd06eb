"""Coarser before held. A rung is a base and a cap on the size of sets; a job's own terms are its finest rung."""

from collections.abc import Callable
from dataclasses import dataclass

_MULTIPLES = (1, 2, 5)  # Of the job's base.
_LENGTHS = (1, 2, 3, 4)


@dataclass(frozen=True)
class Rung:
    base: int
    max_length: int | None

    def note(self, finest: Rung) -> str:
        """What this rung leaves out, for readers."""
        losses = []
        if self.max_length != finest.max_length:
            losses.append(f"sets of more than {self.max_length} item{'s' * (self.max_length != 1)} are left out")
        if self.base != finest.base:
            losses.append(f"counts and the threshold are multiples of {self.base}, not of {finest.base}")
        return f"So that this release could pass its audits, {', and '.join(losses)}."


def best_rung(finest: Rung, size: Callable[[Rung], int], passes: Callable[[Rung], bool]) -> Rung | None:
    """Of the rungs that pass, the one that keeps the most sets. The finer base wins a tie.

    Failing takes longest, so each base goes from short sets to long ones, and stops at its first failure.
    """
    lengths = [length for length in _LENGTHS if finest.max_length is None or length < finest.max_length]
    best = None
    for base in (finest.base * multiple for multiple in _MULTIPLES):
        to_beat = size(best) if best else -1
        for length in (*lengths, finest.max_length):
            rung = Rung(base, length)
            if size(rung) <= to_beat:
                continue
            if not passes(rung):
                break
            best = rung
    return best
