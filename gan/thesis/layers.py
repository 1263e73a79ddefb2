"""Layers that equal torch's own, but are quick under a gradient penalty and in bfloat16."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

EPSILON = 1e-5
_HALVING = ([2, 2], [1, 1], [1, 1], False, [0, 0], 1)


class _Halve(torch.autograd.Function):
    """torch differentiates a convolution twice by a slow general route.

    Here the backward pass is a transposed convolution, whose own backward pass is an ordinary one.
    """

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(features, weight)
        return F.conv2d(features, weight, stride=2, padding=1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        features, weight = ctx.saved_tensors
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        if torch.is_grad_enabled():  # the penalty's first pass, which asks only about the picture
            return F.conv_transpose2d(gradient, weight, stride=2, padding=1), None
        wanted = [*ctx.needs_input_grad, False]
        return torch.ops.aten.convolution_backward(
            gradient, features, weight, None, *_HALVING, wanted
        )[:2]


class HalvingConv(nn.Conv2d):
    """Conv(c, 4, 2). Second derivatives go through the input's gradient, not the weight's."""

    def __init__(self, channels_in: int, channels_out: int, bias: bool) -> None:
        super().__init__(channels_in, channels_out, 4, 2, 1, bias=bias)

    def forward(self, features: Tensor) -> Tensor:
        device = features.device.type
        if torch.is_autocast_enabled(device):
            features = features.to(torch.get_autocast_dtype(device))
        halved = _Halve.apply(features, self.weight.to(features.dtype))
        return halved if self.bias is None else halved + self.bias.to(halved.dtype)[:, None, None]


def _mean(values: Tensor) -> Tensor:
    """Over a map's places, in float32. `mean` would first make a float32 copy of the whole map."""
    total = values.sum((2, 3), keepdim=True, dtype=values.dtype)
    return total.to(torch.promote_types(total.dtype, torch.float32)) / values.shape[2:].numel()


def _project(gradient: Tensor, scores: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    """Standardising's Jacobian, which is symmetric, times `gradient`; and its slope on `scores`."""
    slope, kind = _mean(gradient * scores), gradient.dtype
    shifted = torch.addcmul(gradient - _mean(gradient).to(kind), scores, slope.to(kind), value=-1)
    return shifted.mul_(scale.to(kind)), slope


class _Standardise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        centred = features - _mean(features).to(features.dtype)
        scale = (_mean(centred * centred) + EPSILON).rsqrt()
        scores = centred.mul_(scale.to(features.dtype))
        ctx.save_for_backward(features, scores, scale)
        return scores

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        features, scores, scale = ctx.saved_tensors
        return _StandardiseBackward.apply(gradient, features, scores.detach(), scale)


class _StandardiseBackward(torch.autograd.Function):
    """With its derivatives in closed form, which takes a third of autograd's passes over a map."""

    @staticmethod
    def forward(ctx: Any, gradient: Tensor, features: Tensor, scores: Tensor, scale: Tensor) -> Any:
        result, slope = _project(gradient, scores, scale)
        ctx.save_for_backward(result, slope, scores, scale)
        return result

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        result, slope, scores, scale = ctx.saved_tensors
        of_gradient, outer_slope = _project(outer, scores, scale)
        shares = (_mean(outer * result), outer_slope, slope)
        first, second, third = ((-scale * share).to(outer.dtype) for share in shares)
        of_features = (scores * first).addcmul_(result, second).addcmul_(of_gradient, third)
        return of_gradient, of_features, None, None


class InstanceNorm(nn.Module):
    """torch's own makes a channels-first copy, and its second derivative is slow."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, features: Tensor) -> Tensor:
        weight, bias = (each.to(features.dtype)[:, None, None] for each in (self.weight, self.bias))
        return _Standardise.apply(features) * weight + bias
