"""Decoding on a thread of its own, while the caller works on earlier frames."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from kinemix.core import cores

Item = TypeVar("Item")
_BATCH = 4


def read_ahead(items: Iterator[Item], lead: int = 16) -> Generator[Item, None, None]:
    """The `items`. None is read before the caller is done with the one `lead` places back."""

    def read() -> list[Item]:
        with cores.busy():
            return list(islice(items, _BATCH))

    with ThreadPoolExecutor(1, "decoder") as pool:
        pending = deque(pool.submit(read) for _ in range(lead // _BATCH - 1))
        while batch := pending.popleft().result():
            pending.append(pool.submit(read))
            yield from batch
