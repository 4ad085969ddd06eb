"""The ingest thread. It alone owns the partitions: their stores, their files, and the records read but not yet stored.

Other threads read the snapshots that it publishes, and send it requests on a queue. It may block on Kafka and on
the disk. It never waits for another thread.
"""
