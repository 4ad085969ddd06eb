"""All of a service's time. Tests put another clock in its place."""

import time


class Clock:
    def now(self) -> float:
        """Seconds since 1970. It may jump, either way."""
        return time.time()

    def steady(self) -> float:
        """Seconds since some moment. It never jumps, so every wait and deadline goes by it."""
        return time.monotonic()
