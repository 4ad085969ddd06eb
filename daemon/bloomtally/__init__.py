"""Frequent itemsets and association rules, mined from keyed Bloom filters."""
