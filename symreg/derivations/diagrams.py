"""The pictures that textbooks draw. They are sketches in millimetres, of no real data."""

from collections.abc import Callable, Sequence
from math import exp, hypot

from symreg.kernel.terms import Index, Term
from symreg.model.estimators import Estimator
from symreg.report.blocks import Diagram, Label, Point, Stroke, Style, Text

_I = Index("i")
_SIZE, _ORIGIN, _RIGHT, _TOP = (110, 48), (10, 6), 88, 46
_CENTRE, _SLOPE = (46, 23), 0.3
# A pattern that adds up to zero and has no trend, as residuals do.
_SCATTER = (1, -2, 3, -3, -1, 2, 2, -1, -3, 3, -2, 1)
_PIECES = 24  # of a curve, which then looks smooth


def deviations(m: Estimator) -> Diagram:
    """The vertical distances whose squares are added up."""
    line = _line if m.intercept else _through_origin
    places = range(26, 86, 10)
    dots = [(x, line(x) + gap) for x, gap in zip(places, (5, -7, 7, -5, -6, 6), strict=True)]
    gaps = [Stroke((dot, (dot[0], line(dot[0]))), "dotted") for dot in dots]
    labels = [Label((_RIGHT + 1, line(_RIGHT)), "a trial line")]
    caption = "Each deviation is measured vertically, from the line to the observation."
    return _plot(m, [_straight(line), *gaps], dots, labels, caption)


def decomposition(m: Estimator) -> Diagram:
    """One observation's distance from the mean, or from zero, in its two parts."""
    line, level = (_line, _CENTRE[1] - 7) if m.intercept else (_through_origin, _ORIGIN[1])
    x, top = 66, _TOP - 3
    fitted = line(x)
    strokes = [
        _straight(line),
        _bracket(x + 1, level, fitted, 1.5),
        _bracket(x + 1, fitted, top, 1.5),
        _bracket(x - 1, level, top, -1.5),
    ]
    labels = [
        Label((x + 4, (level + fitted) / 2), ("explained: ", m.explained[_I])),
        Label((x + 4, top - 4), ("residual: ", m.residual[_I])),
        Label((x - 4, top - 6), ("total: ", m.centred(m.y)[_I]), "right"),
        Label((_RIGHT + 1, line(_RIGHT)), "fitted line"),
    ]
    if m.intercept:
        strokes.append(_straight(lambda _: level, "dotted"))
        labels.append(Label((_RIGHT + 1, level), m.mean(m.y)))
    caption = "The total is the explained part plus the residual, at every observation."
    return _plot(m, strokes, [(x, top)], labels, caption)


def bands(m: Estimator) -> Diagram:
    """Both intervals at every value of the regressor."""
    line, narrowest, least = (_line, _CENTRE[0], 2) if m.intercept else (_through_origin, 10, 0)

    def edge(side: int, own: float) -> Callable[[float], float]:
        return lambda x: line(x) + side * hypot(own, least, (x - narrowest) / 10)

    span = (_ORIGIN[0] + 8, _RIGHT)
    strokes = [_straight(line), *(_curve(edge(side, 0), *span) for side in (1, -1))]
    strokes += [_curve(edge(side, 7), *span, "dotted") for side in (1, -1)]
    labels = [
        Label((_RIGHT + 1, edge(1, 7)(_RIGHT)), "observation"),
        Label((_RIGHT + 1, edge(1, 0)(_RIGHT)), "mean"),
        Label((_RIGHT + 1, line(_RIGHT)), "fitted line"),
    ]
    where = "the mean of the regressor" if m.intercept else "the origin"
    return _plot(m, strokes, [], labels, f"Both intervals widen with the distance from {where}.")


def rejection_region(critical: Term) -> Diagram:
    """The two tails of a symmetric density."""
    middle, base, cut, end = 55, 6, 24, 42

    def density(x: float) -> float:
        return base + 22 * exp(-(((x - middle) / 20) ** 2))

    tails = [middle + side * gap for side in (1, -1) for gap in range(cut, end)]
    strokes = [
        Stroke(((middle - end, base), (middle + end, base))),
        _curve(density, middle - end, middle + end, "thick"),
        *(Stroke(((x, base), (x, density(x)))) for x in tails),
    ]
    labels = [Label((middle, 3), "0", "middle"), Label((middle, 13), "do not reject", "middle")]
    for side, value in ((1, critical), (-1, -critical)):
        labels.append(Label((middle + side * cut, 3), value, "middle"))
        labels.append(Label((middle + side * (cut + 10), 13), "reject", "middle"))
    caption = "The density of the statistic under the hypothesis, with its two tails shaded."
    return Diagram((110, 30), tuple(strokes), (), tuple(labels), caption)


def residual_patterns() -> Diagram:
    """Residuals against fitted values, when all is well and when it is not."""
    patterns: dict[str, Callable[[float, float], float]] = {
        "no pattern": lambda _, noise: 2.2 * noise,
        "a curve": lambda along, noise: 56 * (along - 0.5) ** 2 - 5.5 + 0.6 * noise,
        "a fan": lambda along, noise: (0.4 + 3.4 * along) * noise,
    }
    strokes, dots, labels = [], [], []
    for panel, (name, height) in enumerate(patterns.items()):
        left = 2 + 38 * panel
        strokes += [Stroke(((left, 6), (left, 30))), Stroke(((left, 18), (left + 32, 18)))]
        for place, noise in enumerate(_SCATTER):
            along = place / (len(_SCATTER) - 1)
            dots.append((left + 3 + 27 * along, 18 + height(along, noise)))
        labels.append(Label((left + 16, 2), name, "middle"))
    caption = (
        "Residuals against fitted values. A curve suggests a wrong mean; a fan, unequal spread."
    )
    return Diagram((112, 32), tuple(strokes), tuple(dots), tuple(labels), caption)


def durbin_watson_scale(lower: Term, upper: Term) -> Diagram:
    """The five zones between 0 and 4."""
    marks: dict[int, Text] = {2: "0", 22: lower, 42: upper, 56: "2"}
    marks |= {70: 4 - upper, 90: 4 - lower, 110: "4"}
    zones = {12: "positive", 32: "undecided", 56: "do not reject", 80: "undecided", 100: "negative"}
    strokes = [Stroke(((2, 6), (110, 6)), "thick"), *(Stroke(((x, 5), (x, 7))) for x in marks)]
    labels = [Label((x, 2), text, "middle") for x, text in marks.items()]
    labels += [Label((x, 10), text, "middle") for x, text in zones.items()]
    caption = "What each value of the statistic says about autocorrelation."
    return Diagram((112, 13), tuple(strokes), (), tuple(labels), caption)


def _line(x: float) -> float:
    return _CENTRE[1] + _SLOPE * (x - _CENTRE[0])


def _through_origin(x: float) -> float:
    return _ORIGIN[1] + 0.38 * (x - _ORIGIN[0])


def _straight(height: Callable[[float], float], style: Style = "thick") -> Stroke:
    return Stroke(tuple((x, height(x)) for x in (_ORIGIN[0], _RIGHT)), style)


def _curve(
    height: Callable[[float], float], start: float, end: float, style: Style = "thin"
) -> Stroke:
    places = (start + (end - start) * k / _PIECES for k in range(_PIECES + 1))
    return Stroke(tuple((x, height(x)) for x in places), style)


def _bracket(x: float, low: float, high: float, depth: float) -> Stroke:
    return Stroke(((x, low), (x + depth, low), (x + depth, high), (x, high)))


def _plot(
    m: Estimator, strokes: list[Stroke], dots: Sequence[Point], labels: list[Label], caption: Text
) -> Diagram:
    """On axes of the regressor and the response."""
    left, bottom = _ORIGIN
    axes = Stroke(((left, _TOP), _ORIGIN, (_RIGHT, bottom)))
    names = Label((_RIGHT, bottom - 3), m.regressors[0], "right"), Label((left + 2, _TOP), m.y)
    return Diagram(_SIZE, (axes, *strokes), tuple(dots), (*names, *labels), caption)
