"""Carrying a prefix over from format 1. Nothing else reads that format's messages."""
