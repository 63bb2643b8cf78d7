"""Where long work runs: the --jobs and --scheduler options."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

import click

_CONNECT_SECONDS = 10


def worker_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --jobs and --scheduler. The command gets `n_jobs`, and runs with joblib sent to the cluster."""

    @click.option(
        "--jobs", "-j", type=int, metavar="N", help="Worker processes; -1 for one on each core.  [default: 1]"
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    @wraps(command)
    def with_workers(*arguments: Any, jobs: int | None, scheduler: str | None, **options: Any) -> Any:
        if jobs == 0:
            raise click.BadParameter("use 1 for no workers or -1 for one on each core", param_hint="--jobs")
        if scheduler is None:
            return command(*arguments, n_jobs=jobs or 1, **options)
        if jobs is not None:
            raise click.UsageError("--jobs cannot go with --scheduler: the cluster's workers are all used")
        with _cluster(scheduler):
            return command(*arguments, n_jobs=-1, **options)

    return with_workers


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise click.UsageError(
            "--scheduler needs Dask: in lassoref's folder, pip install '.[dask]'"
        ) from None
    if not address.strip():  # Dask would start a cluster of its own
        raise click.BadParameter("the address is empty", param_hint="--scheduler")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            message = f"no Dask cluster with a worker answers at {address}: {error}"
            raise click.BadParameter(message, param_hint="--scheduler") from None
        with parallel_config(backend="dask"):
            yield
