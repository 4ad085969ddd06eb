"""Mining in one process, with no broker."""
