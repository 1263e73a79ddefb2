"""Apply fields drawn on the mean face to a photo, at the photo's own resolution."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from scipy.interpolate import RBFInterpolator
from torch import Tensor
from torch.nn import functional as F

from gan.fields.blur import blur_photo
from gan.fields.layout import COLOUR, CONTRAST, WARP, close_points, pixel_centres
from gan.framing import close_matrix, framed
from stimuli.alignment import moved, scale_of
from stimuli.editor import Face

VIEW_SIDE = 64
MAP_SIDE = 64
# What one unit of each channel does: shares of half the view, of brightness, and of contrast.
UNITS = (0.02, 0.02, 0.05, 0.055, 0.055, 0.4, 0.4, 0.3, 0.4)
MOST_CONTRAST_CHANGE = 0.7
# Brightness, red against green, and yellow against blue, as gains of R, G and B.
COLOUR_AXES = ((1.0, 1.0, 1.0), (1.0, -0.5, -0.5), (0.5, 0.5, -2.0))
BAND_SIGMAS = (1 / 170, 1 / 60, 1 / 22)


class Canvas(NamedTuple):
    """All that editing needs to know of a picture. Tensors have a batch dimension."""

    pixels: Tensor
    bands: Tensor
    """Fine, middle and coarse detail of the brightness; then finer and coarse detail of the hue."""
    places: Tensor
    """Where on the mean face each part of the picture lies, coarsely."""
    turn: Tensor
    """From a movement on the mean face to one in the picture."""
    colourful: Tensor
    """0 for a grey photo, which must not gain a tint."""
    view: Tensor
    """The face bent to the mean shape: the generator's input."""


def canvas_arrays(face: Face, shape: np.ndarray) -> tuple[np.ndarray, ...]:
    """The parts of a `Canvas` for one picture, all of which the canvas covers."""
    height, width = face.image.shape[:2]
    size = np.array([width, height])
    to_view, own_shape = close_matrix(face.landmarks, 2), close_points(face.landmarks)
    centres = (pixel_centres(MAP_SIDE, MAP_SIDE) + 1) / 2 * size - 0.5
    places = bent(moved(centres, to_view) - 1, own_shape, shape)
    turn = np.linalg.inv(to_view[:, :2]) * 2 / size[:, None]

    close = framed(face, VIEW_SIDE, close=True).image
    sources = (bent(pixel_centres(VIEW_SIDE, VIEW_SIDE), shape, own_shape) + 1) / 2 * VIEW_SIDE
    view = cv2.remap(close, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    colourful = np.clip((np.ptp(view[16:48, 16:48], axis=2).mean() - 2) / 8, 0, 1)

    bands = _bands(face.image, 2 / scale_of(to_view))
    return face.image, bands, places, turn.astype("f4"), np.array(colourful, "f4"), view


def bent(grid: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A thin-plate spline, a little relaxed so that closed lips do not tear."""
    shifts = RBFInterpolator(source, target - source, smoothing=2e-3)(grid.reshape(-1, 2))
    return (grid + shifts.reshape(grid.shape)).astype(np.float32)


def _bands(image: np.ndarray, view_side: float) -> np.ndarray:
    colours = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32) / 255
    grey = colours.mean(0)
    levels = [grey, *(blur_photo(grey, view_side * sigma) for sigma in BAND_SIGMAS)]
    hues = colours - grey
    smooth, broad = (
        np.stack([blur_photo(hue, view_side * sigma) for hue in hues]) for sigma in BAND_SIGMAS[1:]
    )
    bands = np.concatenate([-np.diff(levels, axis=0), hues - smooth, smooth - broad])
    # torch converts to half precision many times faster than numpy.
    return torch.from_numpy(bands).half().numpy()


def paint(canvas: Canvas, fields: Tensor) -> Tensor:
    """The edited pictures in 0..1. Detail is scaled, never drawn, so a photo stays a photo."""
    size = canvas.pixels.shape[1:3]
    fields = fields * fields.new_tensor(UNITS)[:, None, None]
    tints = torch.stack([torch.ones_like(canvas.colourful), *[canvas.colourful] * 2], 1)
    axes = fields.new_tensor(COLOUR_AXES) * tints[:, :, None]
    ready = [
        torch.einsum("nij,njyx->niyx", canvas.turn, fields[:, WARP]),
        torch.einsum("nac,nayx->ncyx", axes, fields[:, COLOUR]),
        MOST_CONTRAST_CHANGE * torch.tanh(fields[:, CONTRAST] / MOST_CONTRAST_CHANGE),
    ]
    places = F.interpolate(canvas.places.permute(0, 3, 1, 2), size, mode="bilinear")
    placed = F.grid_sample(torch.cat(ready, 1), places.permute(0, 2, 3, 1), align_corners=False)
    warp, gains, detail_gains, hue_gain = placed.split([2, 3, 3, 1], 1)

    detail, fine_hues, coarse_hues = canvas.bands.float().split(3, 1)
    images = canvas.pixels.permute(0, 3, 1, 2).contiguous() / 255
    images = images + (detail_gains * detail).sum(1, keepdim=True)
    # A crease's colour fades with its darkness, or smoothing it would leave a yellow line.
    images = images + detail_gains[:, 1:2] * fine_hues + hue_gain * coarse_hues
    images = images * (1 + gains)
    return sample(images, _still(size, warp.device) + warp.permute(0, 2, 3, 1), "bicubic").clamp(
        0, 1
    )


def _still(size: torch.Size, device: torch.device) -> Tensor:
    down, across = ((torch.arange(count, device=device) + 0.5) / count * 2 - 1 for count in size)
    return torch.stack(torch.meshgrid(across, down, indexing="xy"), -1)


def sample(images: Tensor, grid: Tensor, mode: str = "bilinear") -> Tensor:
    return F.grid_sample(images, grid, mode, padding_mode="border", align_corners=False)
