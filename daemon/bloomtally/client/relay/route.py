"""What a relay is told to do."""

from dataclasses import dataclass
from datetime import UTC, datetime

from bloomtally.client.relay.orders import OrderFormat
from bloomtally.errors import InputError


@dataclass(frozen=True)
class Route:
    topic: str
    format: OrderFormat
    name: str = "relay"
    reject_topic: str | None = None
    skip_lost: bool = False
    since: str | None = None

    def __post_init__(self) -> None:
        self.since_ms()

    def since_ms(self) -> int | None:
        """Never a duration such as 7d, which would mean another moment at each restart."""
        if self.since is None:
            return None
        try:
            moment = datetime.fromisoformat(self.since.strip().upper())
        except ValueError:
            raise InputError(
                f"--since takes a time such as 2024-03-01 or 2024-03-01T09:30, not {self.since!r}"
            ) from None
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
