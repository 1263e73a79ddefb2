"""Grey scale, and the luminance and contrast that a set of stimuli can be matched on."""

import cv2
import numpy as np

from stimuli.images import as_pixels


def grey(image: np.ndarray) -> np.ndarray:
    """Three equal channels."""
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def luminance_and_contrast(
    image: np.ndarray, mask: np.ndarray | None = None
) -> tuple[float, float]:
    """The mean and SD of the grey levels (0-255, ITU-R 601), wholly inside the mask."""
    inside = None if mask is None else (mask > 0.995).astype(np.uint8)
    mean, sd = cv2.meanStdDev(_levels(image), mask=inside)
    return mean.item(), sd.item()


def match_tone(
    image: np.ndarray,
    luminance: float | None,
    contrast: float | None,
    mask: np.ndarray | None = None,
) -> np.ndarray:
    """The picture with that mean and SD of grey levels. None keeps the picture's own."""
    own_mean, own_sd = luminance_and_contrast(image, mask)
    wanted_mean = own_mean if luminance is None else luminance
    wanted_sd = own_sd if contrast is None else contrast
    departure = (_levels(image) - np.float32(own_mean))[..., None]
    # Without dither, all pixels would round alike, and the mean could move only in whole levels.
    dither = np.random.default_rng(0).random(departure.shape, np.float32) - 0.5
    matched, gain, offset = image, 1.0, 0.0
    # Clipping at black and white spoils a single step, so the settings are corrected in turn.
    for _ in range(20):
        mean, sd = luminance_and_contrast(matched, mask)
        if abs(mean - wanted_mean) < 0.05 and abs(sd - wanted_sd) < 0.05:
            break
        gain, offset = gain * wanted_sd / max(sd, 1), offset + wanted_mean - mean
        matched = as_pixels(image + (departure * (gain - 1) + offset + dither))
    return matched


def _levels(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2GRAY)
