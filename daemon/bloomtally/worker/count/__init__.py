"""Counting: here, for the leader as its peer, and gathered from peers.

It owns only two caches, of matches and of versions, each under its own locks. Everything else belongs to one attempt,
on the thread that makes it. An attempt may block on Kafka, on ingest reaching its cut, and on peers.
"""
