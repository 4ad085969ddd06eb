"""Closed and maximal sets and their rules, found without listing the frequent sets, which may be far more."""
