"""Counterbalancing and constrained shuffling."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def williams_order(count: int, row: int) -> list[int]:
    """One row of a Williams design. An even count needs `count` rows for balance, an odd one twice that."""
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(count)]
    order = [(item + row) % count for item in first]
    return order[::-1] if count % 2 and row // count % 2 else order


def can_separate(counts: Counter[str]) -> bool:
    """Whether items with these categories have an order with no category twice running."""
    return 2 * max(counts.values()) <= counts.total() + 1


def shuffle_separated(items: list[T], category: Callable[[T], str], rng: random.Random) -> list[T]:
    """A random order with no category twice running. `can_separate` must hold."""
    pool = rng.sample(items, len(items))
    left = Counter(map(category, pool))
    with_count: defaultdict[int, set[str]] = defaultdict(set)
    for name, count in left.items():
        with_count[count].add(name)
    order: list[T] = []
    while pool:
        # A category that holds over half of what is left must come now, or it never fits.
        urgent = with_count[(len(pool) + 1) // 2] if len(pool) % 2 else set()
        previous = category(order[-1]) if order else None
        while True:
            index = rng.randrange(len(pool))
            name = category(pool[index])
            if name != previous and (not urgent or name in urgent):
                break
        pool[index], pool[-1] = pool[-1], pool[index]
        order.append(pool.pop())
        with_count[left[name]].remove(name)
        left[name] -= 1
        with_count[left[name]].add(name)
    return order
