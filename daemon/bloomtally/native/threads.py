"""Sharing kernels out over the cores. They release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

THREADS = min(8, os.process_cpu_count() or 1)


def each[Given, Made](work: Callable[[Given], Made], tasks: Iterable[Given]) -> Iterator[Made]:
    """Like map, and in order. It draws only a few tasks ahead, so they may be large, or stream from a file."""
    tasks = iter(tasks)
    first = list(islice(tasks, 2))
    if len(first) < 2 or THREADS == 1:
        yield from map(work, chain(first, tasks))
        return
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[Made]] = deque(pool.submit(work, first.pop(0)) for _ in range(2))
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > THREADS + 1:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
