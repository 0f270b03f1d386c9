"""Diagrams as LaTeX pictures, which need no package, and as SVG."""

import html
from collections.abc import Callable
from itertools import pairwise
from math import dist

from symreg.report.blocks import Diagram, Point, Stroke, Text
from symreg.report.terminal import plain_text

_DOT, _DOT_SPACING, _LETTER = 1.3, 0.9, 3.2  # in millimetres
_THICKNESS = {"thin": 0.15, "thick": 0.35, "dotted": 0.25}
_BOXES = {"left": "[l]", "middle": "", "right": "[r]"}
_ANCHORS = {"left": "start", "middle": "middle", "right": "end"}


def picture(diagram: Diagram, write: Callable[[Text], str]) -> str:
    marks = [
        *map(_curves, diagram.strokes),
        *(rf"\put({_pair(dot)}){{\circle*{{{_DOT}}}}}" for dot in diagram.dots),
        *(
            rf"\put({_pair(label.at)}){{\makebox(0,0){_BOXES[label.anchor]}"
            rf"{{\footnotesize {write(label.text)}}}}}"
            for label in diagram.labels
        ),
    ]
    opening = rf"\setlength{{\unitlength}}{{1mm}}\begin{{picture}}({_pair(diagram.size)})"
    return "\n".join([opening, *marks, r"\end{picture}"])


def _curves(stroke: Stroke) -> str:
    """LaTeX's own lines have only a few slopes, so each piece is a straight Bézier curve."""
    pieces = [rf"\linethickness{{{_THICKNESS[stroke.style]}mm}}"]
    for start, end in pairwise(stroke.points):
        middle = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
        dots = max(1, round(dist(start, end) / _DOT_SPACING))
        count = f"[{dots}]" if stroke.style == "dotted" else ""
        pieces.append(rf"\qbezier{count}({_pair(start)})({_pair(middle)})({_pair(end)})")
    return "\n".join(pieces)


def svg(diagram: Diagram, standalone: bool = False) -> str:
    """Inside a page it takes the page's colours. A file of its own has a white ground."""
    width, height = diagram.size
    marks = ['<rect width="100%" height="100%" fill="white"/>'] if standalone else []
    for stroke in diagram.strokes:
        points = " ".join(_pair((x, height - y)) for x, y in stroke.points)
        dashes = ' stroke-dasharray="0.3 0.6"' if stroke.style == "dotted" else ""
        pen = f'stroke="currentColor" stroke-width="{_THICKNESS[stroke.style]}"{dashes}'
        marks.append(f'<polyline points="{points}" fill="none" {pen}/>')
    for x, y in diagram.dots:
        marks.append(f'<circle cx="{x:.1f}" cy="{height - y:.1f}" r="{_DOT / 2}"/>')
    for label in diagram.labels:
        x, y = label.at
        place = f'x="{x:.1f}" y="{height - y + _LETTER / 3:.1f}"'
        words = html.escape(plain_text(label.text))
        marks.append(f'<text {place} text-anchor="{_ANCHORS[label.anchor]}">{words}</text>')
    namespace = ' xmlns="http://www.w3.org/2000/svg"' if standalone else ""
    frame = f'viewBox="0 0 {width} {height}" width="{5 * width}"'
    style = f'fill="currentColor" font-family="serif" font-size="{_LETTER}"'
    return f"<svg{namespace} {frame} {style}>{''.join(marks)}</svg>"


def _pair(point: Point) -> str:
    return f"{point[0]:.2f},{point[1]:.2f}"
