import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lassoref.blas_threads import one_blas_pool, one_blas_thread


def counts():
    return sorted(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")


def test_holds_that_overlap_are_lifted_by_the_last_to_leave():
    with one_blas_pool():  # loads both libraries
        pass
    with threadpool_limits(2, "blas"):
        before, first, second = counts(), one_blas_thread(), one_blas_pool()
        if set(before) != {2}:
            pytest.skip("this BLAS has no threads")
        first.__enter__()
        second.__enter__()
        assert set(counts()) == {1}
        first.__exit__(None, None, None)
        assert counts() == [1] * (len(before) - 1) + [2]
        second.__exit__(None, None, None)
        assert counts() == before
