"""Variance components of crossed faces and raters, by restricted maximum likelihood.

The model is lme4's `rating ~ 1 + (1|face) + (1|rater) [+ (1|face:rater)]`. It is fitted by
average-information steps. Repeats are collapsed to cell means, and the factor with more levels is
absorbed analytically, so each step inverts one matrix of the smaller factor's size.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from analysis.design import Design

MAX_LEVELS = 6000
"""The most faces or raters, whichever are fewer: the fit holds square matrices of that size."""
MAX_STEPS = 200
_LARGE_MATRIX = 600
# As shares of the ratings' variance. They keep V invertible for ratings without any noise.
_FLOOR, _CEILING = 1e-5, 30


@dataclass(frozen=True)
class Fit:
    """In the order face, rater, [face x rater,] residual."""

    variances: np.ndarray
    information: np.ndarray
    converged: bool


class _Cells:
    """One row for each face and rater that met. Factor `a` has fewer levels than `b`."""

    def __init__(self, design: Design) -> None:
        self.swapped = len(design.per_rater) < len(design.per_face)
        a, b = (design.rater, design.face) if self.swapped else (design.face, design.rater)
        self.shape = (a.max() + 1, b.max() + 1)
        keys, cell, counts = np.unique(
            a * self.shape[1] + b, return_inverse=True, return_counts=True
        )
        self.a, self.b = np.divmod(keys, self.shape[1])
        rating = (design.rating - design.rating.mean()) / design.rating.std()
        self.means = np.bincount(cell, rating) / counts
        self.within = float(((rating - self.means[cell]) ** 2).sum())
        self.within_df = len(rating) - len(keys)
        # How each of the remaining components enters a cell mean's own variance.
        self.loadings = np.array([np.ones(len(keys)), 1 / counts] if self.within_df else [counts])
        self.keys = keys
        self.is_dense = math.prod(self.shape) < 25 * len(keys)

    def matrix(self, values: np.ndarray) -> np.ndarray | sparse.csr_array:
        if not self.is_dense:
            return sparse.csr_array((values, (self.a, self.b)), self.shape)
        return np.bincount(self.keys, values, math.prod(self.shape)).reshape(self.shape)

    def gram(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        product = self.matrix(left) @ self.matrix(right).T
        return product if self.is_dense else product.toarray()


class _Likelihood:
    """The covariance V of the cell means at one set of variances, never formed in full."""

    def __init__(self, cells: _Cells, variances: np.ndarray) -> None:
        self.cells, self.variances = cells, variances
        var_a, var_b = variances[:2]
        self.weights = w = 1 / (variances[2:] @ cells.loadings)
        self.b_weights = np.bincount(cells.b, w)
        self.b_kept = 1 / (1 + var_b * self.b_weights)
        self.absorbed = w * var_b * self.b_kept[cells.b]
        self.schur = np.diag(np.bincount(cells.a, w)) - cells.gram(self.absorbed, w)
        self.inverse, log_determinant = _invert(np.eye(cells.shape[0]) + var_a * self.schur)
        self.mean_weights = self._solve(np.ones(len(w)))
        self.projected = self._project(cells.means)
        self.deviance = (
            log_determinant
            - np.log(w).sum()
            - np.log(self.b_kept).sum()
            + np.log(self.mean_weights.sum())
            + cells.means @ self.projected
            + cells.within_df * np.log(variances[-1])
            + cells.within / variances[-1]
        )

    def _absorb(self, values: np.ndarray) -> np.ndarray:
        weighted = self.weights * values
        return weighted - self.absorbed * np.bincount(self.cells.b, weighted)[self.cells.b]

    def _solve(self, values: np.ndarray) -> np.ndarray:
        totals = np.bincount(self.cells.a, self._absorb(values))
        effects = self.variances[0] * (self.inverse @ totals)
        return self._absorb(values - effects[self.cells.a])

    def _project(self, values: np.ndarray) -> np.ndarray:
        mean = self.mean_weights @ values / self.mean_weights.sum()
        return self._solve(values - mean)

    def _slopes(self, values: np.ndarray) -> np.ndarray:
        """dV/dvariance times `values`, one row for each variance."""
        a, b = self.cells.a, self.cells.b
        by_level = [np.bincount(a, values)[a], np.bincount(b, values)[b]]
        return np.vstack([*by_level, self.cells.loadings * values])

    def information(self, projected: np.ndarray) -> np.ndarray:
        slopes = self._slopes(projected)
        information = slopes @ np.array([self._project(row) for row in slopes]).T / 2
        information[-1, -1] += self.cells.within_df / self.variances[-1] ** 2 / 2
        return information

    def gradient(self) -> np.ndarray:
        cells, w, (var_a, var_b) = self.cells, self.weights, self.variances[:2]
        inverse = self.inverse

        def through_a(left: np.ndarray) -> float:
            return var_a * np.vdot(inverse, cells.gram(left, w))

        # Each trace of V^-1 dV is the derivative of log|V|.
        traces = [
            np.vdot(inverse, self.schur),
            self.b_weights @ self.b_kept - through_a(w * self.b_kept[cells.b] ** 2),
        ]
        shrink = var_b * self.b_kept
        for loading in cells.loadings:
            dw = -(w**2) * loading
            db = np.bincount(cells.b, dw)
            traces.append(
                loading @ w
                + shrink @ db
                + var_a * np.diag(inverse) @ np.bincount(cells.a, dw)
                + through_a(w * (shrink**2 * db)[cells.b] - 2 * dw * shrink[cells.b])
            )
        for_mean = self._slopes(self.mean_weights) @ self.mean_weights / self.mean_weights.sum()
        gradient = self._slopes(self.projected) @ self.projected + for_mean - traces
        gradient[-1] += (cells.within / self.variances[-1] - cells.within_df) / self.variances[-1]
        return gradient / 2

    def expected_information(self, samples: int = 60) -> np.ndarray:
        """By simulation, for a variance at zero, where the data's own information can vanish."""
        cells, sds = self.cells, np.sqrt(self.variances)
        normal = np.random.default_rng(0).standard_normal
        total = np.zeros((len(sds), len(sds)))
        for _ in range(samples):
            means = normal(len(cells.a)) / np.sqrt(self.weights)
            means += sds[0] * normal(cells.shape[0])[cells.a]
            means += sds[1] * normal(cells.shape[1])[cells.b]
            total += self.information(self._project(means))
        return total / samples


def _invert(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse and the log determinant of a positive definite matrix."""
    # SciPy needs a third of the work, but its threads and NumPy's are slow to take turns.
    if len(matrix) < _LARGE_MATRIX:
        root, inverse = np.linalg.cholesky(matrix), np.linalg.inv(matrix)
    else:
        from scipy import linalg

        root = linalg.cholesky(matrix.T, check_finite=False)
        inverse = linalg.lapack.dpotri(root)[0].T
        inverse += np.tril(inverse, -1).T
    return inverse, 2 * np.log(np.diag(root)).sum()


def fit_reml(design: Design) -> Fit:
    """Fit a crossed design (see `Design.is_crossed`) whose ratings are not all the same."""
    cells, scale = _Cells(design), design.rating.var()
    face, rater, rest = np.maximum(design.rough_variances() / scale, 0.01)
    start = [rater, face, rest] if cells.swapped else [face, rater, rest]
    if cells.within_df:
        residual = max(cells.within / cells.within_df, _FLOOR)
        start[2:] = max(rest - residual, 0.01), residual
    floor = np.zeros(len(start))
    floor[-1] = _FLOOR
    state, converged = _Likelihood(cells, np.array(start)), False
    for _ in range(MAX_STEPS):
        gradient, information = state.gradient(), state.information(state.projected)
        step = _bounded_step(state.variances - floor, gradient, information)
        better = _line_search(state, step, floor) if gradient @ step > 1e-9 else None
        if better is None:
            converged = True
            break
        state = better
    if (state.variances <= floor).any():
        information = state.expected_information()
    order = [1, 0, *range(2, len(start))] if cells.swapped else list(range(len(start)))
    return Fit(
        state.variances[order] * scale, information[np.ix_(order, order)] / scale**2, converged
    )


def _bounded_step(room: np.ndarray, gradient: np.ndarray, information: np.ndarray) -> np.ndarray:
    """A Newton step, in which a variance that is falling through its floor stops there."""
    diagonal = np.diag(information)
    free = (gradient > 0) | (room * diagonal > -gradient)
    step = -room
    unit = 1 / np.sqrt(np.maximum(diagonal[free], 1e-12))
    scaled = information[np.ix_(free, free)] * np.outer(unit, unit)
    step[free] = unit * np.linalg.lstsq(scaled, unit * gradient[free])[0]
    return step


def _line_search(state: _Likelihood, step: np.ndarray, floor: np.ndarray) -> _Likelihood | None:
    for halvings in range(25):
        variances = np.clip(state.variances + step / 2**halvings, floor, _CEILING)
        variances[-1] = max(variances[-1], state.variances[-1] / 20)
        trial = _Likelihood(state.cells, variances)
        if trial.deviance < state.deviance:
            return trial
    return None
