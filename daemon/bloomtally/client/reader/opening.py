"""From a message of `results` to a result with names, and with the sentences that go with it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from bloomtally.client.mined import Released
from bloomtally.client.period import period_note, time_of
from bloomtally.encoding.labels import Sealer
from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.query import Query
from bloomtally.mining.result import Origin
from bloomtally.release.hooks import NO_SETS
from bloomtally.release.notes import release_notes
from bloomtally.wire.releases import Release, Withdrawal


def opened(message: Release | Withdrawal, labels: Sealer, key: str) -> Released:
    published = datetime.fromtimestamp(message.published, UTC)
    noun = "Release" if isinstance(message, Release) else "Notice"
    facts = [f"{noun} {message.number} of {message.job}, published {published:%Y-%m-%d %H:%M:%S} UTC."]
    if message.withdraws:
        facts.append(f"It withdraws {_numbers(message.withdraws)}, which covered baskets that were taken back.")
    release = message if isinstance(message, Release) else None
    if release:
        result = release.result(list(map(labels.open, release.labels)))
        facts.append(period_note(release.since, release.until))
        facts += (*release_notes(result, release.min_group, release.certified, release.error_bound), *result.notes)
    else:
        result = choose(Query(), NO_SETS, (), 1, Limits())
    return Released(
        result=replace(result, notes=tuple(facts), origin=Origin(message.job, tuple(facts))),
        job=message.job,
        number=message.number,
        published=published,
        since=time_of(release.since) if release else None,
        until=time_of(release.until) if release else None,
        certified=release is not None and release.certified,
        key=key,
        max_length=release.max_length if release else None,
        withdraws=message.withdraws,
        is_notice=release is None,
    )


def _numbers(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"release {numbers[0]}"
    unbroken = numbers[-1] - numbers[0] == len(numbers) - 1
    return f"releases {numbers[0]} to {numbers[-1]}" if unbroken else f"releases {', '.join(map(str, numbers))}"
