import time


def eventually(read, wanted, seconds=20):
    """Waits until `read()` gives `wanted`."""
    deadline = time.monotonic() + seconds
    while (found := read()) != wanted and time.monotonic() < deadline:
        time.sleep(0.05)
    assert found == wanted
