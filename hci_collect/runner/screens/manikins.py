"""Our drawing of the Self-Assessment Manikin (after the idea of Bradley and Lang, 1994)."""

import math

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QPainterPath, QPolygonF

from hci_collect.runner.screens.canvas import CARD, INK, Canvas

_WEIGHT = 2.2


def draw_manikin(canvas: Canvas, area: QRectF, dimension: str, level: float) -> None:
    """`level` runs from 0 to 1. The figure is 100 units high and stands on the area's bottom edge."""
    painter = canvas.painter
    size = area.height() / 104 * (0.42 + 0.58 * level if dimension == "dominance" else 1)
    painter.save()
    painter.translate(area.center().x(), area.bottom())
    painter.scale(size, size)
    painter.translate(0, -102)
    _body(canvas, arms_out=level if dimension == "dominance" else 0.15)
    _face(
        canvas,
        pleasure=2 * level - 1 if dimension == "valence" else 0,
        waking=level if dimension == "arousal" else 0.5,
    )
    if dimension == "arousal":
        _burst(canvas, level)
    painter.restore()


def _body(canvas: Canvas, arms_out: float) -> None:
    for weight, colour in ((9 + 2 * _WEIGHT, INK), (9, CARD)):
        for side in (-1, 1):
            canvas.line(21 * side, 55, (31 + 9 * arms_out) * side, 78 - 8 * arms_out, colour, weight)
            canvas.line(10 * side, 82, (11 + 3 * arms_out) * side, 95, colour, weight)
    canvas.style(CARD, INK, _WEIGHT)
    canvas.painter.drawRoundedRect(QRectF(-23, 45, 46, 42), 10, 10)
    canvas.painter.drawRoundedRect(QRectF(-26, 1, 52, 46), 17, 17)


def _curve(canvas: Canvas, x: float, half_width: float, y: float, sag: float) -> None:
    path = QPainterPath(QPointF(x - half_width, y - sag / 2))
    path.quadTo(x, y + 1.5 * sag, x + half_width, y - sag / 2)
    canvas.style(None, INK, _WEIGHT)
    canvas.painter.drawPath(path)


def _face(canvas: Canvas, pleasure: float, waking: float) -> None:
    for side in (-1, 1):
        eye = QPointF(11 * side, 20)
        if waking < 0.1:
            _curve(canvas, eye.x(), 4.5, 20.5, 2)
        else:
            if waking > 0.6:
                canvas.style(CARD, INK, 1.5)
                canvas.painter.drawEllipse(eye, 6 * waking, 6 * waking)
            canvas.style(INK)
            canvas.painter.drawEllipse(eye, 2.8, min(2.8, 6 * waking))
        height = 12.5 - 8 * max(0.0, waking - 0.5)
        if pleasure < 0:
            canvas.line(6 * side, height + 2.5 * pleasure, 16 * side, height - 2.5 * pleasure, INK, 1.8)
        else:
            _curve(canvas, eye.x(), 5, height - pleasure, -2 * pleasure)
    _curve(canvas, 0, 9 + 5 * abs(pleasure), 35, 8 * pleasure)


def _burst(canvas: Canvas, level: float) -> None:
    outer, spikes = 2 + 23 * level, 9
    radii = [
        outer * (0.82 + 0.18 * (n % 4 == 0)) if n % 2 == 0 else max(2.0, 0.45 * outer)
        for n in range(2 * spikes)
    ]
    corners = [
        QPointF(r * math.sin(math.pi * n / spikes), 67 - 0.85 * r * math.cos(math.pi * n / spikes))
        for n, r in enumerate(radii)
    ]
    canvas.style("#f6b13f" if level else INK, INK, 1.6)
    canvas.painter.drawPolygon(QPolygonF(corners))
