"""Why a record is set aside. No reason quotes the record, which could be plaintext."""

from bloomtally.limits import FRAME_BYTES

REASONS = {
    "format": "it is not a sealed record of this topic",
    "version": "its version is not one that this release of bloomtally reads",
    "key": "it was made with another key",
    "seal": "it does not open: it was changed, moved, or made by a party that may not write it",
    "size": f"its frame is over {FRAME_BYTES:,} bytes",
    "runs": "its frame's runs do not add up to its length",
    "partition": "one of its orders belongs on another partition",
    "overfull": "a filter is more than half full",
}


class Unreadable(Exception):
    """The sender's fault. The reason is a key of REASONS."""

    def __init__(self, reason: str) -> None:
        super().__init__(REASONS[reason])
        self.reason = reason
