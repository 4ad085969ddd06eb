"""Every metric of the worker. docs/reference.md lists them, and a test keeps the two alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily

from bloomtally.wire.reasons import REASONS
from bloomtally.wire.replies import JobReport, PartitionStatus

_SECONDS = (0.01, 0.05, 0.25, 1, 5, 20, 60, 300)


class Metrics:
    """Labels are partitions, jobs, audits and fixed words, so each has a bound."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, "bloomtally", registry=registry)

        def histogram(name: str, text: str, *labels: str) -> Histogram:
            return Histogram(name, text, labels, "bloomtally", registry=registry, buckets=_SECONDS)

        def gauge(name: str, text: str) -> Gauge:
            return Gauge(name, text, (), "bloomtally", registry=registry)

        self.baskets = counter("baskets_total", "Baskets stored since the worker started.")
        self.repeats = counter("repeated_baskets_total", "Baskets dropped because their frame came twice.")
        self.rejects = counter("rejects_total", "Records that did not open, or could not be read.", "reason")
        self.repairs = counter("repairs_total", "State files found damaged.")
        self.questions = counter("questions_total", "Questions, by whether they were answered.", "outcome")
        self.releases = counter("releases_total", "Releases that were published, held or withdrawn.", "outcome")
        self.audit_failures = counter("audit_failures_total", "Audits that gave no verdict.", "audit", "kind")
        self.audit_seconds = histogram("audit_seconds", "Time that an audit took.", "audit")
        self.checkpoint_seconds = histogram("checkpoint_seconds", "Time to write and record a segment.")
        self.count_seconds = histogram("count_seconds", "Time to bring a job's exact counts up to date.")
        self.ready = gauge("ready", "1 while /readyz passes.")
        self.leader = gauge("leader", "1 on the worker that answers and publishes.")
        self.items = gauge("items", "Items announced.")
        self.candidates = gauge("candidates", "Counters that standing jobs keep.")
        self.disk_free = gauge("disk_free_bytes", "Room left where the state folder is.")
        # A series that starts at 0 lets Prometheus see its first increase.
        for reason in REASONS:
            self.rejects.labels(reason)
        for outcome in ("published", "held", "withdrawn"):
            self.releases.labels(outcome)
        for outcome in ("answered", "refused"):
            self.questions.labels(outcome)


@dataclass(eq=False)
class StateCollector:
    """Series that come and go with partitions and jobs."""

    partitions: Callable[[], Sequence[PartitionStatus]]
    jobs: Callable[[], Sequence[JobReport]]
    clock: Callable[[], float]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def family(name: str, text: str, label: str, values: dict[object, float]) -> GaugeMetricFamily:
            metric = GaugeMetricFamily(f"bloomtally_{name}", text, labels=[label])
            for key, value in values.items():
                metric.add_metric([str(key)], value)
            return metric

        held, jobs = self.partitions(), self.jobs()
        yield family("lag_records", "Records not read yet.", "partition", {p.partition: p.lag for p in held})
        yield family("stored_baskets", "Baskets on disk.", "partition", {p.partition: p.baskets for p in held})
        yield family("state_bytes", "Size of the segments.", "partition", {p.partition: p.bytes for p in held})
        gaps: dict[object, float] = {p.partition: p.gap is not None for p in held}
        yield family("gap", "1 while baskets are missing for good.", "partition", gaps)
        holds: dict[object, float] = {job.job: job.state in ("held", "refused") for job in jobs}
        yield family("job_held", "1 while an audit or a limit holds the job.", "job_name", holds)
        waits: dict[object, float] = {job.job: job.waits_for or 0 for job in jobs}
        yield family("job_waits_for_baskets", "Baskets that the job's next release waits for.", "job_name", waits)
        ages: dict[object, float] = {job.job: self.clock() - job.published for job in jobs if job.published}
        yield family("release_age_seconds", "Time since the job's newest release.", "job_name", ages)
