"""Hair styles. Each paints what lies behind the head, or with `front` what lies over it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mien.demo.canvas import MIRROR, Canvas, between, curve, ellipse, mix, symmetric


@dataclass(frozen=True)
class Hair:
    colour: np.ndarray
    shadow: np.ndarray
    """The colour of the skin in the hair's shade."""
    width: float
    """Half the head's width."""
    parting: float
    volume: float
    seed: int

    @property
    def light(self) -> np.ndarray:
        return np.minimum(self.colour * 1.35 + (34, 28, 24), 250)

    @property
    def dark(self) -> np.ndarray:
        return self.colour * 0.58


def _lock(canvas: Canvas, hair: Hair, inner: np.ndarray, outer: np.ndarray) -> None:
    """Hair that flows along two lines, with strands and a sheen."""
    rng = np.random.default_rng(hair.seed)
    outline = between(inner, outer)
    area = canvas.mask(outline)
    canvas.fill(outline, hair.colour)
    canvas.fill(between(inner, mix(inner, outer, 0.22)), hair.dark, 0.6, 0.016, area)
    sheen = canvas.mask(between(mix(inner, outer, 0.3)[7:16], outer[7:16]), 0.035)
    shares = rng.uniform(0, 1, (2, 14, 1, 1)) + rng.normal(0, 0.05, (2, 14, 1, 1)) * np.sin(
        np.linspace(0, 5, len(inner))[:, None]
    )
    dark, light = (canvas.threads((inner + s * (outer - inner))[:, ::2]) for s in shares)
    canvas.wash(area * (sheen * (0.5 + 0.6 * light) + 0.1 * light), hair.light, 0.8)
    canvas.wash(area * dark, hair.dark, 0.3)


def _cast_shadow(canvas: Canvas, hair: Hair, outline: np.ndarray, face: np.ndarray) -> None:
    canvas.fill(outline + np.array([0, 0.012]), hair.shadow, 0.6, 0.012, face)


def _parted(canvas: Canvas, hair: Hair, face: np.ndarray, end: float, wave: float) -> None:
    """Two curtains from a parting, down to the height `end`."""
    w, puff = hair.width, 0.012 * hair.volume
    canvas.fill(ellipse((hair.parting, 0.14), 0.05, 0.068), hair.dark)
    for side in (-1, 1):
        start = hair.parting * side
        sweep = 0.3 * max(-start, 0)
        inner = [(start, 0.205), (start / 2 + 0.115, 0.262 + sweep), (w - 0.035, 0.375 + sweep / 2)]
        outer = [(start, 0.07), (0.19 + start / 4, 0.112 - puff), (w + 0.045 + puff, 0.28)]
        if end < 0.6:
            inner += [(w - 0.004, end)]
            outer += [(w + 0.012, end - 0.01)]
        else:
            middle = (0.52 + end) / 2
            inner += [(w - 0.008, 0.52), (w - 0.022, middle), (w - 0.035, end)]
            outer += [(w + 0.078 + puff, 0.5), (w + 0.095 + puff, middle), (w + 0.05, end - 0.02)]
        lines = [curve(inner), curve(outer)]
        for line in lines:
            line[:, 0] += wave * np.clip(line[:, 1] - 0.42, 0, 0.3) * np.sin(line[:, 1] * 26)
            line[:, 0] *= side
        _cast_shadow(canvas, hair, between(*lines), face)
        _lock(canvas, hair, *lines)


def _hanging(end: float, wave: float) -> Callable[[Canvas, Hair, np.ndarray | None], None]:
    def paint(canvas: Canvas, hair: Hair, face: np.ndarray | None) -> None:
        if face is None:
            w = hair.width
            half = curve([(0, 0.1), (w, 0.3), (w + 0.05, 0.6), (w + 0.02, end - 0.02)])
            canvas.fill(symmetric(half), hair.dark * 1.1)
        else:
            _parted(canvas, hair, face, end, wave)

    return paint


def _bun(canvas: Canvas, hair: Hair, face: np.ndarray | None) -> None:
    if face is None:
        canvas.fill(ellipse((0, 0.39), hair.width + 0.02, 0.17), hair.dark)
        left = curve([(-0.04, 0.13), (-0.098, 0.085), (-0.075, 0.03), (0, 0.008)])
        _lock(canvas, hair, left, left * MIRROR)
        canvas.fill(ellipse((0, 0.095), 0.085, 0.022), hair.dark, 0.8, 0.012)
    else:
        _parted(canvas, hair, face, 0.49, 0)


def _hairline(hair: Hair) -> np.ndarray:
    """The right half, from the middle of the forehead to the sideburn."""
    w = hair.width
    return curve(
        [(0, 0.232), (0.1, 0.232), (w - 0.062, 0.262), (w - 0.028, 0.37), (w - 0.008, 0.5)]
    )


def _cap(canvas: Canvas, hair: Hair, face: np.ndarray, height: float) -> np.ndarray:
    """Paint close-cut hair, and return its outer edge's right half."""
    w, line = hair.width, _hairline(hair)
    angle = np.linspace(0, 1.95, len(line))
    outer = np.column_stack([(w + 0.022) * np.sin(angle), 0.375 - (0.265 + height) * np.cos(angle)])
    inner, whole = (np.vstack([half[::-1] * MIRROR, half]) for half in (line, outer))
    outline = between(inner, whole)
    _cast_shadow(canvas, hair, outline, face)
    canvas.fill(outline, hair.colour, blur=0.002)
    canvas.fill(ellipse((-0.06, 0.16), 0.12, 0.03), hair.light, 0.4, 0.03, canvas.mask(outline))
    return outer


def _swept(canvas: Canvas, hair: Hair, face: np.ndarray | None) -> None:
    if face is None:
        return
    _cap(canvas, hair, face, 0.01)
    w, lift = hair.width, 0.012 * hair.volume
    side = np.array([1 if hair.parting > 0 else -1, 1])
    inner = curve([(0.17, 0.245), (0.2 + 0.02, 0.3), (w - 0.016, 0.43)])
    outer = curve([(0.13, 0.112), (w + 0.016, 0.235), (w + 0.014, 0.43)])
    _lock(canvas, hair, inner * side, outer * side)
    inner = curve(
        [(0.175, 0.24), (0.06, 0.255), (-0.09, 0.285), (0.05 - w, 0.3), (0.014 - w, 0.42)]
    )
    outer = curve(
        [
            (0.17, 0.135),
            (0.05, 0.062 - lift),
            (-0.14, 0.085 - lift),
            (-w - 0.03, 0.22),
            (-w - 0.012, 0.42),
        ]
    )
    _cast_shadow(canvas, hair, between(inner, outer) * side, face)
    _lock(canvas, hair, inner * side, outer * side)


def _curls(canvas: Canvas, hair: Hair, centres: np.ndarray, radius: float) -> None:
    rng = np.random.default_rng(hair.seed)
    centres = centres + rng.normal(0, radius / 6, centres.shape)
    for centre in centres:
        canvas.fill(ellipse(centre, radius, radius), hair.colour)
    spots = np.repeat(centres, 3, axis=0) + rng.normal(0, radius / 3, (3 * len(centres), 2))
    angles = rng.uniform(2, 4.5, (len(spots), 1)) + np.linspace(0, 3, 7)
    arcs = spots[:, None] + 0.45 * radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    canvas.wash(canvas.threads(arcs[::2]), hair.light, 0.25)
    canvas.wash(canvas.threads(arcs[1::2]), hair.dark, 0.35)


def _short_curls(canvas: Canvas, hair: Hair, face: np.ndarray | None) -> None:
    if face is not None:
        outer, line = _cap(canvas, hair, face, 0.02), _hairline(hair)
        half = np.vstack([outer[1:32:3], mix(outer, line, 0.42)[:26:4], line[1:21:4] - (0, 0.02)])
        _curls(canvas, hair, symmetric(half), 0.03)


def _full_curls(canvas: Canvas, hair: Hair, face: np.ndarray | None) -> None:
    if face is None:
        cloud = ellipse((0, 0.37), hair.width + 0.085 + 0.01 * hair.volume, 0.305)
        canvas.fill(cloud, hair.colour)
        _curls(canvas, hair, cloud, 0.04)
        canvas.fill(
            ellipse((0, 0.52), hair.width + 0.02, 0.17), hair.dark, 0.8, 0.02, canvas.mask(cloud)
        )
    else:
        _short_curls(canvas, hair, face)


def _cropped(canvas: Canvas, hair: Hair, face: np.ndarray | None) -> None:
    if face is not None:
        outer, line = _cap(canvas, hair, face, 0.012), _hairline(hair)
        rng = np.random.default_rng(hair.seed)
        roots = np.vstack(
            [
                symmetric(line + rng.uniform(0.1, 0.9, (len(line), 1)) * (outer - line))
                for _ in range(3)
            ]
        )
        roots += rng.normal(0, 0.002, roots.shape)
        bristles = np.stack([roots, roots + 0.04 * (roots - (0, 0.4))], axis=1)
        canvas.wash(canvas.threads(bristles), hair.dark, 0.3)


STYLES = {
    "long": _hanging(1.08, 0),
    "wavy": _hanging(1.05, 0.055),
    "bob": _hanging(0.85, 0),
    "bun": _bun,
    "full curls": _full_curls,
    "short curls": _short_curls,
    "swept": _swept,
    "cropped": _cropped,
}
