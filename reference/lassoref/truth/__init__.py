"""`solve`: CVXPY proposes, refinement settles the support, and a certificate proves the answer."""

from lassoref.truth.solving import solve

__all__ = ["solve"]
