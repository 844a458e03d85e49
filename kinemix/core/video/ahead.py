"""Decoding on a thread of its own, while the caller works on earlier frames."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from kinemix.core import cores

Item = TypeVar("Item")
_BATCH, _DEPTH = 4, 3
LEAD = _BATCH * (_DEPTH + 1)  # no item is read before the caller is done with that this far back


def read_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    def read() -> list[Item]:
        with cores.busy():
            return list(islice(items, _BATCH))

    with ThreadPoolExecutor(1, "decoder") as pool:
        pending = deque(pool.submit(read) for _ in range(_DEPTH))
        while batch := pending.popleft().result():
            pending.append(pool.submit(read))
            yield from batch
