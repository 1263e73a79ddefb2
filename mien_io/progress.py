"""How long jobs tell their caller how far they are."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Progress = Callable[[str, float, float], None]
"""Called with the stage's name, the work done and the work in all."""


def silent(stage: str, done: float, total: float) -> None:
    """The default callback: report nothing."""


def tracked(items: Collection[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    progress(stage, len(items), len(items))
