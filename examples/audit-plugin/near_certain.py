"""An example audit: holds a release in which one item all but implies another."""

from bloomtally.plugin import Case, Finding, Verdict, hookimpl

LIMIT = 0.95


@hookimpl
def bloomtally_audit(case: Case) -> Verdict:
    counts = dict(case.release.without(case.policy.hidden))
    findings = [
        Finding(f"{count / counts[(item,)]:.0%} of baskets with {{0}} have {{1}}", ((item,), (other,)))
        for pair, count in counts.items()
        if len(pair) == 2
        for item, other in (pair, pair[::-1])
        if count >= LIMIT * counts[(item,)]
    ]
    if findings:
        return Verdict("disclosing", tuple(findings[:20]), remedy="--hide each of these pairs")
    return Verdict("passed")
