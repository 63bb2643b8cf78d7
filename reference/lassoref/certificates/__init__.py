"""Bounds and proofs in exact or ball arithmetic. Nothing here imports a solver."""

from lassoref.certificates.errors import InvalidCertificate, Undecided
from lassoref.certificates.solution import Certificate, Solution
from lassoref.certificates.storage import verify

__all__ = ["Certificate", "InvalidCertificate", "Solution", "Undecided", "verify"]
