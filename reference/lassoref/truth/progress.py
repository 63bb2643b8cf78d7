"""How a search says which stage it is at."""

from collections.abc import Callable

Progress = Callable[[str], object]


def silence(text: str) -> None:
    pass
