"""Bytes and frames to tables, or straight to baskets where there is one a line."""
