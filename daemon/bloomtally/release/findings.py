"""Verdicts as sentences for the owner."""

import re
from collections.abc import Callable, Mapping

from bloomtally.release.hooks import Finding, Verdict


def sentences(verdicts: Mapping[str, Verdict], name_of: Callable[[int], str]) -> list[str]:
    lines = []
    for audit, verdict in sorted(verdicts.items(), key=lambda entry: entry[1].outcome == "passed"):
        if verdict.outcome != "passed":
            remedy = f" Remedy: {verdict.remedy}" if verdict.remedy else ""
            lines.append(f"{audit} holds the release as {verdict.outcome}.{remedy}")
        lines += (f"{audit}: {_sentence(finding, name_of)}" for finding in verdict.findings)
    return lines


def _sentence(finding: Finding, name_of: Callable[[int], str]) -> str:
    def listed(place: re.Match[str]) -> str:
        if int(place[1]) >= len(finding.sets):
            return place[0]
        *most, last = sorted(map(name_of, finding.sets[int(place[1])])) or ["nothing"]
        return f"{', '.join(most)} and {last}" if most else last

    # Not str.format: a plugin's text must not reach into objects.
    return re.sub(r"\{(\d{1,4})\}", listed, finding.text)
