"""Who rated what: one trait's ratings as integer codes, and what follows from their pattern."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class Design:
    """Without a rater column, every row is taken to come from a different person."""

    face: np.ndarray
    rater: np.ndarray
    rating: np.ndarray
    stimuli: pd.Index
    raters: pd.Index | None

    @classmethod
    def of(cls, ratings: pd.DataFrame) -> "Design":
        """From columns stimulus, rating and, if it is there, rater. Empty ratings are left out."""
        if ratings["rating"].hasnans:
            ratings = ratings[ratings["rating"].notna()]
        face, stimuli = pd.factorize(ratings["stimulus"])
        rater, raters = np.arange(len(face)), None
        if "rater" in ratings:
            rater, raters = pd.factorize(ratings["rater"])
        return cls(face, rater, ratings["rating"].to_numpy(float), stimuli, raters)

    @cached_property
    def per_face(self) -> np.ndarray:
        return np.bincount(self.face).astype(float)

    @cached_property
    def per_rater(self) -> np.ndarray:
        return np.bincount(self.rater).astype(float)

    @cached_property
    def face_means(self) -> np.ndarray:
        return np.bincount(self.face, self.rating) / self.per_face

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Faces by raters: the number of ratings."""
        return sparse.csr_array((np.ones(len(self.face)), (self.face, self.rater)))

    @property
    def k(self) -> float:
        """Ratings a face. The error of a mean goes with 1/n, so this is the harmonic mean."""
        return float(1 / np.mean(1 / self.per_face)) if len(self.face) else 0.0

    @property
    def is_complete(self) -> bool:
        return self.counts.nnz == len(self.per_face) * len(self.per_rater)

    @property
    def is_crossed(self) -> bool:
        """Whether raters overlap enough to tell their habits from the faces and from noise."""
        if self.raters is None or not len(self.face):
            return False
        return self.counts.nnz - len(self.per_face) - len(self.per_rater) + self.islands > 0

    @cached_property
    def islands(self) -> int:
        """The number of groups of faces that share no rater, directly or through other faces."""
        from scipy.sparse.csgraph import connected_components

        faces, nodes = len(self.per_face), len(self.per_face) + len(self.per_rater)
        links = (np.ones(len(self.face)), (self.face, faces + self.rater))
        return int(connected_components(sparse.coo_array(links, (nodes, nodes)), directed=False)[0])

    @property
    def rater_leak(self) -> float:
        """The share of rater variance that reaches the differences between plain face means."""
        faces = len(self.per_face)
        shared = np.bincount(self.rater, 1 / self.per_face[self.face])
        overlap = (shared @ shared - faces / self.k) / (faces * (faces - 1))
        return max(0.0, float(1 / self.k - overlap))

    def rough_variances(self) -> np.ndarray:
        """Face, rater and residual variance by the method of moments (Henderson's method I)."""
        size, centred = len(self.face), self.rating - self.rating.mean()
        squared = self.counts.power(2)
        total = [size - n @ n / size for n in (self.per_face, self.per_rater)]
        across_faces = (squared.sum(axis=1) / self.per_face).sum() - size + total[1]
        across_raters = (squared.sum(axis=0) / self.per_rater).sum() - size + total[0]
        expected = [
            [total[0], across_faces, len(self.per_face) - 1],
            [across_raters, total[1], len(self.per_rater) - 1],
            [total[0], total[1], size - 1],
        ]
        observed = [
            (np.bincount(self.face, centred) ** 2 / self.per_face).sum(),
            (np.bincount(self.rater, centred) ** 2 / self.per_rater).sum(),
            centred @ centred,
        ]
        return np.maximum(np.linalg.lstsq(np.array(expected), np.array(observed))[0], 0)
