"""Soft-edged painting. x runs from -0.5 to 0.5 across the picture, and y from 0 to 1 down it."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

CURVE_POINTS = 40
SUBPIXEL_BITS = 4
MIRROR = np.array([-1.0, 1.0])


@cache
def _spline_weights(knots: int) -> np.ndarray:
    spline = CubicSpline(np.arange(knots), np.eye(knots))
    return spline(np.linspace(0, knots - 1, CURVE_POINTS))


def curve(knots: ArrayLike) -> np.ndarray:
    """A smooth line of CURVE_POINTS points through the knots."""
    points = np.asarray(knots, dtype=float)
    return _spline_weights(len(points)) @ points


def between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The outline of the area between two lines that run the same way."""
    return np.vstack([first, second[::-1]])


def symmetric(half: np.ndarray) -> np.ndarray:
    return between(half, half * MIRROR)


def ellipse(centre: ArrayLike, half_width: float, half_height: float) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, CURVE_POINTS, endpoint=False)
    outline = np.column_stack([half_width * np.cos(angle), half_height * np.sin(angle)])
    return outline + np.asarray(centre)


def stroke(line: np.ndarray, widths: ArrayLike) -> np.ndarray:
    """The outline of a brush stroke whose width passes through `widths` along the line."""
    along = np.gradient(line, axis=0)
    across = along[:, ::-1] * MIRROR / np.linalg.norm(along, axis=1, keepdims=True)
    half = np.maximum(curve(widths), 0)[:, None] / 2
    return between(line + across * half, line - across * half)


def mix(first: ArrayLike, second: ArrayLike, share: float) -> np.ndarray:
    return np.multiply(first, 1 - share) + np.multiply(second, share)


class Canvas:
    def __init__(self, size: int, colour: ArrayLike) -> None:
        self.size = size
        self._planes = np.empty((3, size, size), np.float32)
        self._planes[:] = np.reshape(colour, (3, 1, 1))

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return (points + np.array([0.5, 0])) * self.size - 0.5

    def fill(
        self,
        outline: np.ndarray,
        colour: ArrayLike,
        opacity: float = 1,
        blur: float = 0,
        inside: np.ndarray | None = None,
    ) -> None:
        """Paint a shape, only where the mask `inside` allows."""
        window, cover = self._cover(outline, blur)
        if inside is not None:
            cover *= inside[window]
        self._blend(window, colour, cover * np.float32(opacity))

    def mask(self, outline: np.ndarray, blur: float = 0) -> np.ndarray:
        window, cover = self._cover(outline, blur)
        whole = np.zeros((self.size, self.size), np.float32)
        whole[window] = cover
        return whole

    def threads(self, lines: np.ndarray) -> np.ndarray:
        """A mask of many thin lines."""
        whole = np.zeros((self.size, self.size), np.uint8)
        points = list(np.round(self.pixels(lines) * 2**SUBPIXEL_BITS).astype(np.int32))
        cv2.polylines(whole, points, False, 255, 1 + self.size // 600, cv2.LINE_AA, SUBPIXEL_BITS)
        return whole * np.float32(1 / 255)

    def wash(self, mask: np.ndarray, colour: ArrayLike, opacity: float = 1) -> None:
        self._blend((slice(None), slice(None)), colour, mask * np.float32(opacity))

    def picture(self) -> np.ndarray:
        return cv2.convertScaleAbs(cv2.merge(list(np.maximum(self._planes, 0))))

    def _blend(self, window: tuple[slice, slice], colour: ArrayLike, cover: np.ndarray) -> None:
        area = self._planes[:, window[0], window[1]]
        change = np.asarray(colour, np.float32).reshape(3, 1, 1) - area
        change *= cover
        area += change

    def _cover(self, outline: np.ndarray, blur: float) -> tuple[tuple[slice, slice], np.ndarray]:
        """The part of the canvas that a shape touches, and how much of each pixel it covers."""
        points, sigma = self.pixels(outline), blur * self.size
        corner = np.clip(points.min(0) - 3 * sigma - 1, 0, self.size - 1).astype(int)
        far = np.clip(points.max(0) + 3 * sigma + 2, corner + 1, self.size).astype(int)
        width, height = far - corner
        # Crisp shapes are drawn large and shrunk; blurred ones are drawn small, which is quicker.
        zoom = 4 if sigma < 1.5 else 2 / sigma
        drawn = np.zeros((int(height * zoom) + (zoom < 4), int(width * zoom) + (zoom < 4)), "u1")
        scale = np.array(drawn.shape[::-1]) / (width, height)
        fixed = np.round(((points - corner + 0.5) * scale - 0.5) * 2**SUBPIXEL_BITS)
        cv2.fillPoly(drawn, [fixed.astype(np.int32)], 255, cv2.LINE_8, SUBPIXEL_BITS)
        if zoom < 4:
            soft = cv2.GaussianBlur(drawn.astype(np.float32), (0, 0), 2)
            cover = cv2.resize(soft, (width, height), interpolation=cv2.INTER_LINEAR)
        else:
            cover = cv2.resize(drawn, (width, height), interpolation=cv2.INTER_AREA)
            cover = cv2.GaussianBlur(cover.astype(np.float32), (0, 0), max(sigma, 0.3))
        return (slice(corner[1], far[1]), slice(corner[0], far[0])), cover / np.float32(255)
