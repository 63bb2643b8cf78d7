"""Runs adelie for benchmarks/fast_peers.py, in an environment of its own. See `Worker` there."""

import sys
import time
from pathlib import Path

import adelie
import numpy as np
from scipy import sparse

folder = Path(sys.argv[1])
for line in sys.stdin:
    fresh, n, p, stored, group, alpha, tol = map(float, line.split())
    n, p = int(n), int(p)
    if fresh:
        y, X = np.fromfile(folder / "y"), np.fromfile(folder / "values")
        if stored:
            structure = (np.fromfile(folder / name, np.int32) for name in ("rows", "starts"))
            X = sparse.csc_matrix((X, *structure), shape=(n, p))
        else:
            X = X.reshape((n, p), order="F")
    start = time.process_time()
    state = adelie.grpnet(
        adelie.matrix.sparse(X) if stored else X,
        adelie.glm.gaussian(y),
        groups=np.arange(0, p, int(group)),
        lmda_path=np.array([alpha]),
        intercept=False,
        tol=tol,
        newton_tol=1e-12,
        early_exit=False,
        progress_bar=False,
        n_threads=1,
    )
    seconds = time.process_time() - start
    (state.betas[-1].toarray() if state.betas.shape[0] else np.zeros(p)).tofile(folder / "coef")
    print("seconds", seconds, flush=True)
