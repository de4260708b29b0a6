"""The geometry of a chart; templates/chart.html draws it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

WIDTH, HEIGHT = 960, 260
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 30, 12, 28

XY = tuple[float, float]


@dataclass
class Dot:
    x: float
    y: float
    title: str
    style: str = ""
    label: str = ""


@dataclass
class Chart:
    title: str
    dots: list[Dot]
    lines: dict[str, list[XY]] = field(default_factory=dict)
    """Each line's key is its CSS class."""
    band: list[tuple[float, float, float]] = field(default_factory=list)
    """This is a shaded range for each x."""
    marks: list[tuple[float, str]] = field(default_factory=list)
    """These are vertical rules, each with what happened there."""
    x_label: Callable[[float], str] = "{:,.0f}".format

    def __post_init__(self) -> None:
        on_lines = [point for line in self.lines.values() for point in line]
        on_band = [(x, y) for x, *ys in self.band for y in ys]
        xs, ys = zip(*((dot.x, dot.y) for dot in self.dots), *on_lines, *on_band, strict=True)
        self.x_range, self.y_range = _padded(xs, 1), _padded(ys, 0.01)
        self.left, self.right, self.top, self.bottom = _LEFT, WIDTH - _RIGHT, _TOP, HEIGHT - _BOTTOM

    def x(self, value: float) -> float:
        return _scale(value, self.x_range, self.left, self.right)

    def y(self, value: float) -> float:
        return _scale(value, self.y_range, self.bottom, self.top)

    def path(self, points: Iterable[XY]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)

    def band_path(self) -> str:
        lower = [(x, low) for x, low, _ in self.band]
        upper = [(x, high) for x, _, high in reversed(self.band)]
        return self.path(lower + upper)

    def x_ticks(self) -> list[float]:
        return _ticks(*self.x_range, 8, least_step=1)

    def y_ticks(self) -> list[float]:
        return _ticks(*self.y_range, 5, least_step=0.001)


def _padded(values: Sequence[float], least: float) -> XY:
    low, high = min(values), max(values)
    margin = max((high - low) * 0.04, least / 2)
    return low - margin, high + margin


def _scale(value: float, span: XY, first: float, last: float) -> float:
    return round(first + (value - span[0]) / (span[1] - span[0]) * (last - first), 1)


def _ticks(low: float, high: float, most: int, least_step: float) -> list[float]:
    rough = max((high - low) / most, least_step)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [round(n * step, 6) for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
