"""Paints one face, from the backdrop forwards."""

from dataclasses import dataclass

import numpy as np

from mien.demo import anatomy
from mien.demo.anatomy import EYE_X, EYE_Y, Build
from mien.demo.canvas import MIRROR, Canvas, between, curve, ellipse, mix, stroke, symmetric
from mien.demo.hair import STYLES, Hair

BACKDROP = (226, 229, 232)
INK = (38, 24, 24)
SIDES = (MIRROR, np.ones(2))


@dataclass(frozen=True)
class Looks:
    """All that has no bearing on the true scores."""

    masculine: bool
    skin: np.ndarray
    iris: np.ndarray
    shirt: np.ndarray
    hair: Hair
    hair_style: str
    stubble: float

    @property
    def shade(self) -> np.ndarray:
        return self.hair.shadow

    @property
    def glow(self) -> np.ndarray:
        return np.minimum(self.skin * 1.06 + (22, 22, 22), 255)


def paint_portrait(build: Build, looks: Looks, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The picture, and its 68 landmarks in pixels."""
    canvas = Canvas(size, BACKDROP)
    canvas.fill(ellipse((0, 0.45), 0.42, 0.45), (244, 244, 243), blur=0.09)
    STYLES[looks.hair_style](canvas, looks.hair, None)
    _paint_body(canvas, build, looks)
    face = _paint_head(canvas, build, looks)
    _paint_nose(canvas, build, looks)
    _paint_mouth(canvas, build, looks)
    for side in SIDES:
        _paint_creases(canvas, build, looks, side)
        _paint_eye(canvas, build, looks, side)
        _paint_brow(canvas, build, looks, side)
    STYLES[looks.hair_style](canvas, looks.hair, face)
    return canvas.picture(), canvas.pixels(anatomy.landmarks(build))


def _paint_body(canvas: Canvas, build: Build, looks: Looks) -> None:
    w = (0.148 if looks.masculine else 0.122) + 0.005 * build.jaw
    shoulder = curve([(w, 0.9), (w + 0.1, 0.935), (w + 0.24, 0.975), (w + 0.32, 1.06)])
    canvas.fill(symmetric(shoulder), looks.shirt)
    neck = symmetric(
        np.vstack(
            [
                curve([(w, 0.7), (w, 0.85), (w + 0.028, 0.925)]),
                curve([(w + 0.028, 0.925), (w - 0.03, 1), (0, 1.04)]),
            ]
        )
    )
    canvas.fill(
        neck * (1.1, 1) + (0, 0.012), looks.shirt * 0.82, inside=canvas.mask(symmetric(shoulder))
    )
    canvas.fill(neck, mix(looks.skin, looks.shade, 0.22))
    under_chin = symmetric(anatomy.jaw_line(build)) + np.array([0.008, 0.04])
    canvas.fill(under_chin, looks.shade, 0.85, 0.018, canvas.mask(neck))


def _paint_head(canvas: Canvas, build: Build, looks: Looks) -> np.ndarray:
    """Paint the ears and the shaded skin, and return the face's mask."""
    jaw = anatomy.jaw_line(build)
    w = jaw[0, 0]
    for side in SIDES:
        ear = curve(
            [
                (w - 0.01, 0.48),
                (w + 0.026, 0.462),
                (w + 0.036, 0.52),
                (w + 0.016, 0.59),
                (w - 0.02, 0.61),
            ]
        )
        canvas.fill(ear * side, mix(looks.skin, looks.shade, 0.3))
        canvas.fill(ellipse((w + 0.008, 0.525), 0.012, 0.036) * side, looks.shade, 0.8, 0.005)
    skull = curve([(0, 0.13), (0.15, 0.17), (w - 0.018, 0.3), (w, 0.475)])
    outline = symmetric(np.vstack([skull, curve(jaw)]))
    face = canvas.mask(outline)
    canvas.wash(face, looks.skin)
    lit = canvas.mask(outline * (0.97, 1) + (-0.008, -0.004), 0.032)
    canvas.wash(face * (1 - lit), looks.shade, 0.95)
    canvas.fill(ellipse((-0.02, 0.31), 0.12, 0.05), looks.glow, 0.6, 0.035)
    canvas.fill(ellipse((-0.004, jaw[-1, 1] - 0.052), 0.04, 0.018), looks.glow, 0.45, 0.015)
    blush = looks.skin * (1.02, 0.76, 0.78)
    for side in SIDES:
        cheek = np.array([0.152, 0.615 - 0.005 * build.smile])
        rosy = (0.25 if looks.masculine else 0.45) - 0.07 * build.creases
        canvas.fill(ellipse(cheek, 0.058, 0.042) * side, blush, rosy, 0.028, face)
        canvas.fill(ellipse(cheek - (0.018, 0.055), 0.045, 0.018) * side, looks.glow, 0.45, 0.018)
        canvas.fill(ellipse((0.112, 0.452), 0.068, 0.03) * side, looks.shade, 0.42, 0.016)
    if looks.stubble:
        edge = curve([(w, 0.56), (0.19, 0.67), (0.11, 0.695), (0.05, 0.678), (0, 0.68)])
        beard = between(symmetric(curve(jaw) * (1.05, 1.02)), symmetric(edge))
        canvas.fill(beard, mix(looks.hair.dark, looks.shade, 0.4), looks.stubble, 0.013, face)
    return face


def _paint_nose(canvas: Canvas, build: Build, looks: Looks) -> None:
    base = anatomy.nose_base(build)
    w, y = base[-1]
    for side, depth in zip(SIDES, (0.28, 0.55), strict=True):
        flank = curve([(0.045, 0.44), (0.028, 0.5), (0.034, 0.57), (w, y - 0.02)])
        canvas.fill(stroke(flank, (0.016, 0.016, 0.02)) * side, looks.shade, depth, 0.009)
        wing = curve([(w - 0.002, y - 0.036), (w + 0.011, y - 0.013), (w - 0.002, y + 0.004)])
        canvas.fill(stroke(wing, (0, 0.006, 0.002)) * side, looks.shade * 0.9, 0.65, 0.003)
        nostril = curve([(w * 0.3, y + 0.005), (w * 0.55, y - 0.002), (w * 0.85, y)])
        canvas.fill(stroke(nostril, (0.001, 0.009, 0.003)) * side, looks.shade * 0.55, 0.8, 0.0025)
    canvas.fill(stroke(curve(base), (0.002, 0.018, 0.002)), looks.shade, 0.7, 0.006)
    ridge = curve([(-0.002, 0.47), (-0.003, y - 0.03)])
    canvas.fill(stroke(ridge, (0.01, 0.014, 0.02)), looks.glow, 0.65, 0.007)
    canvas.fill(ellipse((-0.004, y - 0.028), 0.013, 0.009), looks.glow, 0.8, 0.005)


def _paint_mouth(canvas: Canvas, build: Build, looks: Looks) -> None:
    top, middle, bottom = (curve(line) for line in anatomy.lip_lines(build))
    lip = looks.skin * ((0.88, 0.68, 0.7) if looks.masculine else (0.9, 0.56, 0.62))
    centre = bottom[len(bottom) // 2]
    canvas.fill(ellipse(centre + np.array([0, 0.011]), 0.04, 0.008), looks.shade, 0.6, 0.008)
    canvas.fill(ellipse((0, 0.692), 0.007, 0.016), looks.shade, 0.25, 0.005)
    canvas.fill(between(middle, bottom), lip, blur=0.0022)
    canvas.fill(between(top, middle), lip * 0.87, blur=0.0022)
    shine = curve(mix(middle, bottom, 0.45)[[13, 19, 24]])
    canvas.fill(stroke(shine, (0.006, 0.006)), looks.glow, 0.45, 0.005)
    canvas.fill(stroke(middle, (0.004, 0.005, 0.006, 0.005, 0.004)), lip * 0.42, 0.9, 0.0015)
    for corner in middle[[0, -1]]:
        canvas.fill(ellipse(corner * (1.03, 1), 0.007, 0.008), looks.shade * 0.9, 0.6, 0.005)


def _paint_creases(canvas: Canvas, build: Build, looks: Looks, side: np.ndarray) -> None:
    depth = float(np.clip(0.27 + 0.17 * build.creases, 0, 1))
    corner = anatomy.lip_lines(build)[1][-1]
    fold = curve(
        [(0.068, 0.625), (corner[0] + 0.012, 0.675), (corner[0] + 0.028, corner[1] + 0.015)]
    )
    canvas.fill(stroke(fold, (0.006, 0.013, 0.002)) * side, looks.shade, depth * 1.2, 0.0055)
    bag = curve([(0.075, 0.502), (0.12, 0.522), (0.175, 0.51)])
    canvas.fill(stroke(bag, (0.004, 0.011, 0.002)) * side, looks.shade, depth * 1.1, 0.005)
    for y in (0.305, 0.333):
        furrow = curve([(0, y + 0.002), (0.06, y - 0.002), (0.13, y + 0.004)])
        canvas.fill(stroke(furrow, (0.005, 0.005, 0)) * side, looks.shade, depth**2, 0.003)


def _paint_eye(canvas: Canvas, build: Build, looks: Looks, side: np.ndarray) -> None:
    points = anatomy.eye_outline(build)
    upper, lower = curve(points[:4]) * side, curve(points[[0, 5, 4, 3]]) * side
    opening = canvas.mask(between(upper, lower))
    centre = np.array([EYE_X - 0.001, EYE_Y - 0.003]) * side
    radius = 0.0245 + 0.0016 * build.eye_size
    canvas.fill(between(upper, lower), mix((248, 245, 242), looks.skin, 0.12))
    canvas.fill(ellipse(centre, radius, radius), looks.iris * 0.5, inside=opening)
    glint = ellipse(centre + np.array([0, 0.003]), radius * 0.8, radius * 0.75)
    canvas.fill(glint, looks.iris, blur=0.002, inside=opening)
    canvas.fill(ellipse(centre, radius * 0.44, radius * 0.44), (16, 12, 14), inside=opening)
    canvas.fill(stroke(upper, (0.01, 0.02, 0.01)), INK, 0.35, 0.004, opening)
    canvas.fill(ellipse(centre + np.array([-0.008, -0.007]), 0.0042, 0.0042), (255, 255, 255), 0.95)
    canvas.fill(stroke(lower, (0.001, 0.003, 0.004)), looks.shade * 0.7, 0.6, 0.0015)
    lid = upper[3:] - (0, 0.013)
    canvas.fill(between(lid, lid - (0, 0.003)), looks.shade * 0.8, 0.6, 0.0025)
    if looks.masculine:
        canvas.fill(stroke(upper, (0.001, 0.005, 0.006, 0.003)), INK, 0.9)
    else:
        lashes = curve([*points[:3], points[3] - (0.004, 0.005), points[3] + (0.011, -0.007)])
        canvas.fill(stroke(upper, (0.001, 0.006, 0.008, 0.006)), INK)
        canvas.fill(stroke(lashes, (0, 0, 0.004, 0.008, 0)) * side, INK)


def _paint_brow(canvas: Canvas, build: Build, looks: Looks, side: np.ndarray) -> None:
    widths = np.array([0.85, 1, 0.85, 0.15]) * (0.0185 + 0.004 * build.brow_weight)
    colour = np.minimum(mix(looks.hair.colour * 0.7, INK, 0.3), looks.skin * 0.42)
    brow = stroke(curve(anatomy.brow_line(build)), widths) * side
    canvas.fill(brow, colour, 0.85 + 0.05 * build.brow_weight, 0.0028)
