"""Seals, frames and messages, as docs/wire-format.md defines them."""
