"""Candidates, itemsets and rules, over the counts that a counter gives. No I/O."""
