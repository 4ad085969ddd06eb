"""Sending baskets, which needs only a producer key."""
