"""The ways in which a proof can be missing."""

from collections.abc import Iterable


class Undecided(RuntimeError):
    """No proof was found, so no answer is given."""


class InvalidCertificate(ValueError):
    """A file does not prove what it claims."""


class NotProved(Exception):
    """A witness fails one of the conditions. `columns` are those that violate it, worst first."""

    def __init__(self, reason: str, columns: Iterable[int] = ()) -> None:
        super().__init__(reason)
        self.columns = [int(column) for column in columns]


class TooCoarse(NotProved):
    """Ball arithmetic cannot decide a comparison; more precision or exact arithmetic may."""
