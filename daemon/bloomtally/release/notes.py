"""What a release says of its own figures."""

from bloomtally.mining.result import Result

_NOTICEABLE = 0.01  # Baskets.


def release_notes(result: Result, min_group: int, certified: bool, error_bound: float) -> list[str]:
    base, slack = result.base, result.slack
    least = f"r - {slack}" if slack else "r"
    kept = " None falls when only a few baskets are taken back." if slack else ""
    rounding = f"Counts are rounded down to multiples of {base}: r stands for {least} to r + {base - 1}.{kept}"
    proof = f"This release alone proves no group of under {min_group} baskets." if certified else "NOT CERTIFIED."
    false_matches = f"False matches are expected to add at most {error_bound:.1g} baskets to a count."
    return [rounding, proof, *[false_matches] * (error_bound >= _NOTICEABLE)]
