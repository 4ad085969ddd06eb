"""Standing jobs.

The schedule's thread owns how each job stands, and blocks only on a look-up of Kafka's offsets. It hands a due job to
a runner's thread, which takes that job's turn and hands back the new standing. A turn may block on counts and audits.
The runners share the ledger, which has a lock.
"""
