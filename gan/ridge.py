"""Ridge regression from many features to a few labels, tuned by leaving one face out."""

import torch
from torch import Tensor, nn

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
MOST_FACES = 4000
"""Time grows with the cube of the faces, and accuracy has levelled off well before this."""


class RidgeHead(nn.Module):
    weight: Tensor
    bias: Tensor
    held_out_r2: Tensor

    def __init__(self, features: int, labels: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(features, labels))
        self.register_buffer("bias", torch.zeros(labels))
        self.register_buffer("held_out_r2", torch.zeros(labels))

    def forward(self, features: Tensor) -> Tensor:
        return features @ self.weight + self.bias


def fit_ridge(
    views: Tensor, labels: Tensor, blocks: list[int] | None = None
) -> tuple[RidgeHead, Tensor]:
    """Fit `views` (views, faces, features) to `labels` (faces, labels; NaN where unrated).

    Each view of a face is a sample, which makes the fit blind to how views differ. Features come
    in `blocks` of the given widths, and each block weighs the same. Also returns each face's
    labels as predicted from the other faces.
    """
    views, labels = views.float().cpu(), labels.double().cpu()
    centre, spread = views.mean((0, 1)), views.std((0, 1))
    parts = spread.split(blocks or len(spread))
    # Without a floor, features that hardly ever fire would be blown up into noise.
    scale = torch.cat([(p + 0.2 * p.median() + 1e-6) * (len(p) * len(parts)) ** 0.5 for p in parts])
    scaled = (views - centre) / scale
    head = RidgeHead(views.shape[-1], labels.shape[1])
    left_out = torch.full_like(labels, torch.nan)
    patterns, pattern_of = labels.isfinite().unique(dim=1, return_inverse=True)
    for index, rated in enumerate(patterns.T):
        columns = pattern_of == index
        known = labels[rated][:, columns]
        penalties, misses = _leave_one_out(scaled[:, rated].mean(0), known)
        weight, bias = _fit(scaled[:, rated], known, penalties)
        head.weight[:, columns] = weight / scale[:, None]
        head.bias[columns] = bias - centre @ head.weight[:, columns]
        variance = known.var(0, correction=0).clamp(min=1e-12)
        head.held_out_r2[columns] = (1 - misses.square().mean(0) / variance).float()
        left_out[rated[:, None] & columns] = (known - misses).flatten()
    return head, left_out


def _fit(views: Tensor, labels: Tensor, penalties: Tensor) -> tuple[Tensor, Tensor]:
    centre = views.mean((0, 1))
    rows, targets = (views - centre).flatten(0, 1), (labels - labels.mean(0)).repeat(len(views), 1)
    kernel, dual = (rows @ rows.T).double(), torch.empty_like(targets)
    for penalty in penalties.unique():
        lifted = kernel + penalty * len(views) * torch.eye(len(kernel))
        chosen = penalties == penalty
        dual[:, chosen] = torch.cholesky_solve(targets[:, chosen], torch.linalg.cholesky(lifted))
    weight = rows.T @ dual.float()
    return weight, labels.mean(0).float() - centre @ weight


def _leave_one_out(features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """For each label, the best penalty, and the error in predicting each face from the others."""
    centred = features - features.mean(0)
    # The added constant is an intercept that is, in effect, not penalised.
    values, vectors = torch.linalg.eigh((centred @ centred.T).double() + 1e4)
    turned, squares = vectors.T @ labels, vectors.square()
    penalties = torch.tensor(PENALTIES, dtype=torch.float64)
    inverses = 1 / (values + penalties[:, None])[:, :, None]
    misses = vectors @ (inverses * turned) / (squares @ inverses)
    best = misses.square().mean(1).argmin(0)
    return penalties[best], misses[best, :, torch.arange(len(best))].T
