"""Bounds and proofs in exact or ball arithmetic. Nothing here imports a solver."""

from lassoref.certificates.errors import InvalidCertificate, Undecided
from lassoref.certificates.solution import Certificate, Solution

__all__ = ["Certificate", "InvalidCertificate", "Solution", "Undecided"]
