"""The daemon. It holds no key."""
