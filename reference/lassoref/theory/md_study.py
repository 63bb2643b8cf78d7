"""The simulation of Mohammadpour and Ebrahimi (2020), and the contaminated cases that it leaves out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lassoref.display import ShownAsText
from lassoref.files import PathLike
from lassoref.problems import Lasso, MDLasso, Problem, Ridge
from lassoref.theory.cross_validation import cross_validate
from lassoref.theory.md_samples import CONTAMINATIONS, contaminated_sample, paper_sample
from lassoref.theory.runner import Progress, Row, run_study, whole_number

if TYPE_CHECKING:
    import pandas as pd

PARTS = ("all", "paper", "contaminated")
ESTIMATORS: dict[str, type[Problem]] = {"Ridge": Ridge, "Lasso": Lasso, "MD-Lasso": MDLasso}
TRUTH = "true β"
_QUIET = "stage 1, noise 1"
STAGES = {"stage 1": (200, 10.0), "stage 2": (500, 10.0), "stage 3": (200, 10.0), _QUIET: (200, 1.0)}
# The paper's Table 1, as (MAE, MSE).
PRINTED = {
    "stage 1": {"Ridge": (90.07, 14514.48), "Lasso": (1.98, 3.95), "MD-Lasso": (1.41, 3.02)},
    "stage 2": {"Ridge": (74.73, 8806.98), "Lasso": (14.75, 45.28), "MD-Lasso": (11.14, 12.08)},
    "stage 3": {"Ridge": (126.20, 19891.34), "Lasso": (21.11, 633.15), "MD-Lasso": (17.81, 283.12)},
}
_CONTAMINATED_SHAPE = 100, 200


def md_lasso_study(
    *,
    repeats: int = 30,
    part: str = "all",
    seed: int = 0,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress | None = None,
) -> "MDStudy":
    """Ridge, Lasso and MD-Lasso, each tuned on five folds of 80% of the rows and tested on the rest."""
    repeats = whole_number("repeats", repeats, least=2)
    if part not in PARTS:
        raise ValueError(f"part must be one of {', '.join(PARTS)}, got {part!r}")
    names = [*(STAGES if part != "contaminated" else ()), *(CONTAMINATIONS if part != "paper" else ())]
    cases = [{"case": name, "repeat": repeat} for name in names for repeat in range(repeats)]
    return MDStudy(
        run_study(_trial, cases, seed=seed, n_jobs=n_jobs, checkpoint=checkpoint, progress=progress)
    )


def _trial(rng: np.random.Generator, case: str, repeat: int) -> list[Row]:
    if case in STAGES:
        sample = paper_sample(rng, *STAGES[case])
    else:
        sample = contaminated_sample(rng, case, *_CONTAMINATED_SHAPE)
    fits = {
        name: cross_validate(kind, sample.X, sample.y, n_jobs=1).coef for name, kind in ESTIMATORS.items()
    }
    rows = []
    for method, coef in (fits | {TRUTH: sample.coef}).items():
        errors = sample.y_test - sample.X_test @ coef
        scores = {"mae": np.abs(errors).mean(), "mse": np.mean(errors**2)}
        rows.append({"method": method, **scores, "coef_error": np.linalg.norm(coef - sample.coef)})
    return rows


@dataclass(frozen=True, eq=False, repr=False)
class MDStudy(ShownAsText):
    """`results` has a row for each case, repeat and method."""

    results: "pd.DataFrame"

    @property
    def summary(self) -> "pd.DataFrame":
        """Means with standard errors, the median coefficient error over the lasso's, and Table 1."""
        import pandas as pd

        return pd.DataFrame(self._summary())

    def _summary(self) -> Iterator[Row]:
        for case in self.results["case"].unique():
            mae, mse, error = (self._by_method(case, score) for score in ("mae", "mse", "coef_error"))
            for method in (*ESTIMATORS, TRUTH):
                row = {"case": case, "method": method}
                row |= {"mae": mae[method].mean(), "mae_se": mae[method].sem()}
                row |= {"mse": mse[method].mean(), "mse_se": mse[method].sem()}
                row["coef_error_ratio"] = (error[method] / error["Lasso"]).median()
                printed = PRINTED.get("stage 1" if case == _QUIET else case, {}).get(method)
                row["printed_mae"], row["printed_mse"] = printed or (np.nan, np.nan)
                row["printed_is"] = compare(printed, mae[method], mse[method]) if printed else ""
                yield row

    def _by_method(self, case: str, score: str) -> "pd.DataFrame":
        return self.results[self.results["case"] == case].pivot(
            index="repeat", columns="method", values=score
        )

    @property
    def findings(self) -> list[str]:
        """What does and does not reproduce, worked out from this run."""
        cases = list(self.results["case"].unique())
        lines = list(self._on_the_printed_table()) if "stage 1" in cases else []
        for title, names in (("Gaussian noise", PRINTED), ("The other cases", CONTAMINATIONS)):
            if verdicts := [f"{case}: {self._against_lasso(case)}" for case in names if case in cases]:
                lines.append(f"{title}, MD-Lasso's test MAE minus the lasso's. {'; '.join(verdicts)}.")
        return lines

    def _on_the_printed_table(self) -> Iterator[str]:
        summary = self.summary
        cells = summary[summary["case"].isin(list(PRINTED)) & (summary["method"] != TRUTH)]

        def named(rows: "pd.DataFrame") -> str:
            return ", ".join(rows["case"] + " " + rows["method"]) or "none"

        matched = cells[cells["printed_is"] == "within range"]
        yield (
            f"The printed table does not reproduce: {len(matched)} of its {len(cells)} cells lie within the "
            f"range of our {self.results['repeat'].nunique()} repeats ({named(matched)})."
        )
        impossible = cells[cells["printed_is"] == "impossible"]
        yield f"No data can give MSE < MAE², yet that is printed for {named(impossible)}."
        too_good = cells[cells["printed_mse"] < STAGES["stage 1"][1] ** 2 / 2]
        quiet = summary[(summary["case"] == _QUIET) & (summary["method"] == "MD-Lasso")].iloc[0]
        yield (
            "Noise of standard deviation 10 gives even the true β an expected MSE of 100, yet under half of "
            f"that is printed for {named(too_good)}. With noise 1, MD-Lasso gets {quiet['mae']:.2f} / "
            f"{quiet['mse']:.2f} in stage 1, so that may be what was run."
        )
        yield (
            "Stages 1 and 3 have the same description, so here they differ only in their seeds. The paper "
            'names no generator; we take its "noise level" to be that of scikit-learn\'s make_regression.'
        )

    def _against_lasso(self, case: str) -> str:
        from scipy.stats import t

        mae = self._by_method(case, "mae")
        difference = mae["MD-Lasso"] - mae["Lasso"]
        mean, error = difference.mean(), difference.sem()
        clear = abs(mean) > t.ppf(0.975, len(difference) - 1) * error
        verdict = ("better" if mean < 0 else "worse") if clear else "no clear difference"
        return f"{mean:+.2f} ± {error:.2f} ({verdict})"

    def tables(self) -> Iterator[tuple[str, list[str], list[list[str]]]]:
        """The title, header and rows of each table, as text."""
        paper, others = [], []
        for row in self._summary():
            shared = [row["case"], row["method"], _with_error(row, "mae"), _with_error(row, "mse")]
            if row["case"] in STAGES:
                printed = f"{row['printed_mae']:.2f} / {row['printed_mse']:.2f}" if row["printed_is"] else ""
                paper.append([*shared, printed, row["printed_is"]])
            else:
                others.append([*shared, f"{row['coef_error_ratio']:.2f}"])
        header = ["case", "method", "test MAE", "test MSE"]
        if paper:
            title = "The paper's stages: 100 rows, 200 columns (500 in stage 2), Gaussian noise."
            yield title, [*header, "printed MAE / MSE", "printed is"], paper
        if others:
            title = "Contaminated training rows ({}×{}), clean test rows.".format(*_CONTAMINATED_SHAPE)
            legend = "".join(f"\n  {name}: {meaning}" for name, meaning in CONTAMINATIONS.items())
            yield title + legend, [*header, "median ‖β̂ − β‖ over the lasso's"], others

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary.astype(object)
        return {
            "summary": summary.where(summary.notna(), None).to_dict("records"),
            "findings": self.findings,
            "results": self.results.to_dict("records"),
        }

    def __str__(self) -> str:
        import pandas as pd

        tables = [
            f"{title}\n{pd.DataFrame(rows, columns=header).to_string(index=False)}"
            for title, header, rows in self.tables()
        ]
        return "\n\n".join(tables + self.findings)

    def __repr__(self) -> str:
        return f"MDStudy(cases={self.results['case'].nunique()}, repeats={self.results['repeat'].nunique()})"


def compare(printed: tuple[float, float], mae: Any, mse: Any) -> str:
    """A printed cell may be a single run, so it is held against the whole range of ours, not their mean."""
    if printed[1] + 0.005 < (printed[0] - 0.005) ** 2:  # Jensen's inequality, allowing for two decimals
        return "impossible"
    if printed[0] < min(mae) or printed[1] < min(mse):
        return "below range"
    return "above range" if printed[0] > max(mae) or printed[1] > max(mse) else "within range"


def _with_error(row: Row, score: str) -> str:
    decimals = 0 if row[score] >= 1000 else 1 if row[score] >= 50 else 2
    return f"{row[score]:.{decimals}f} ± {row[score + '_se']:.{decimals}f}"
