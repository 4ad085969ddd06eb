"""The daemon. Its key opens frames and questions, but no name. docs/contributing.md has a picture of its threads.

Each piece of state belongs to one thread, which publishes it by replacing an immutable value:

    group     membership.Membership   the assignment: which partitions are held here
    control   follower.Follower       the view of `control`
    ingest    ingest.Ingest           the partitions and their files, as snapshots
    schedule  jobs.Schedule           how each job stands, with its counters
    questions questions.Questions     the counters of the last question

The other threads (desk, peers and the jobs' runners) only read those, or ask their owner through a queue.
What several threads add to has a lock of its own: the caches of counting, the ledger, and the tally of rejects.
The first three threads wait only for Kafka and the disk, never for a count or an audit.
"""
