import time


def eventually(condition, seconds=90, what=None):
    """The condition's first true value. The limit only keeps a failure from hanging; it is no speed test."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never came true: {what() if what else condition}"
        time.sleep(0.01)
    return value
