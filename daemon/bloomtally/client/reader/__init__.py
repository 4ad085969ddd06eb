"""Reading releases, which needs only a reader key."""
