"""Segment files and their manifest."""
