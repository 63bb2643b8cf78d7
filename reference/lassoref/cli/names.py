"""Finding a column by the name that somebody typed, or that another program wrote."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from lassoref.cli.output import printable


def tidy(name: str) -> str:
    return " ".join(name.split())


def _as_r_spells_it(name: str) -> str:
    """`read.csv` turns punctuation into dots and puts an X before a digit; our CSV escapes some text."""
    return re.sub(r"^X(?=[\d.])", "", re.sub(r"\W", ".", printable(name).removeprefix("'"))).casefold()


def _without_backticks(name: str) -> str:
    """`model.matrix` quotes an odd name, and `data.frame` may then respell the quotes too."""
    return _as_r_spells_it(name.replace("`", ""))


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, str.casefold, _as_r_spells_it, _without_backticks)


class Names:
    """The exact name wins; otherwise another case or R's spelling will do, if only one name fits."""

    def __init__(self, names: Sequence[str], what: str) -> None:
        self.names, self.what = names, what
        self._positions: list[dict[str, list[int]]] = []

    def get(self, name: str) -> int | None:
        for level, spelling in enumerate(_SPELLINGS):
            if level == len(self._positions):
                self._positions.append(defaultdict(list))
                for position, known in enumerate(self.names):
                    self._positions[level][spelling(known)].append(position)
            found = self._positions[level].get(spelling(tidy(name)), [])
            if len(found) > 1:
                raise ValueError(f"{name!r} could mean {listed(self.names[j] for j in found)}")
            if found:
                return found[0]
        return None

    def find(self, name: str, asker: str) -> int:
        position = self.get(name)
        if position is None:
            close = difflib.get_close_matches(name, self.names, n=3)
            known = f"the nearest is {listed(close)}" if close else f"there are {listed(self.names)}"
            raise ValueError(f"{asker} names {name!r:.80}, which is not a {self.what} ({known})")
        return position


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"{name!r:.40}" for name in names[:most]) + rest
