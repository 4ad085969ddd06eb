"""Orders that cannot be read. Nothing here quotes one, since it all ends up in logs."""

import msgspec

REASONS = ("json", "schema", "items", "quantity", "time", "group", "order-id", "cancelled")


class UnreadableOrder(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Reject(msgspec.Struct, tag="reject"):
    """For the owner's own topic. It points at the record and never copies it."""

    topic: str
    partition: int
    offset: int
    reason: str
    detail: str
    v: int = 1

    @property
    def record_key(self) -> str:
        return f"{self.topic}/{self.partition}/{self.offset}"

    def __str__(self) -> str:
        return f"the order at partition {self.partition} offset {self.offset}: {self.detail}"
