"""Whether a store has all the frames that their senders say they delivered.

This is how a topic made anew is noticed when the folder was lost with it.
"""

from collections import Counter

from bloomtally.store.partition import PartitionStore
from bloomtally.wire.view import View


def lacks_frames(store: PartitionStore, view: View, end: int) -> bool:
    """`end` is the log's, read after the view. A delivery is judged once the store has reached its offset."""
    stored, limit = store.hole()
    if limit is not None:
        return False
    held: Counter[int] = Counter()
    excused = set(view.retracted)
    for segment in store.segments:
        held.update(segment.header.frames)
        excused |= segment.header.waived
    for delivery in view.deliveries.values():
        batch = int(delivery.batch, 16)
        frames, ends = delivery.frames[store.partition :], delivery.ends[store.partition :]
        if frames and ends and held[batch] < frames[0] and batch not in excused and not stored < ends[0] <= end:
            return True
    return False
