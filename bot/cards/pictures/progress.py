"""A plan's tasks over time: one small chart each, against the pace that meets the deadline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from bot.cards.pictures.canvas import (
    AMBER,
    BLUE,
    GREEN,
    INK,
    MUTED,
    PAPER,
    RED,
    RULE,
    WASH,
    WIDTH,
    Box,
    Canvas,
    Point,
)
from bot.cards.pictures.picture import Picture
from bot.cards.pictures.text import HEADING, SMALL, SMALL_BOLD, tidy
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count

_MOST_SERIES = 10
_COLOURS = {"done": GREEN, "on track": BLUE, "behind": AMBER, "stalled": RED}
_PACE_DASHES = (4, 3)
_LEGEND, _VERDICT, _AXIS, _GUTTER = 28, 24, 34, 20


@dataclass(frozen=True)
class Series:
    """One task. Each point is its progress on a day, where 1.0 is the target."""

    label: str
    status: str
    points: list[tuple[date, float]]


@dataclass(frozen=True)
class _Calendar:
    start: date
    deadline: date
    today: date

    @property
    def end(self) -> date:
        return max(self.deadline, self.today)

    def locate(self, plot: Box, day: date, value: float) -> Point:
        across = (day - self.start).days / max(1, (self.end - self.start).days)
        return plot.x + plot.width * _clamp(across), plot.bottom - plot.height * _clamp(value)

    def history(self, series: Series) -> list[tuple[date, float]]:
        points = [(day, v) for day, v in series.points if day <= self.today and math.isfinite(v)]
        return [(self.start, 0.0), *sorted(points, key=lambda point: point[0])]

    def reached(self, series: Series) -> str:
        """Rounded down, so that a task short of its target never reads 100%."""
        return f"{math.floor(round(self.history(series)[-1][1] * 100, 6))}%"


def draw_progress(
    title: str, start: date, deadline: date, today: date, series: Sequence[Series]
) -> Picture:
    """Draws the first ten tasks, and says how many more there are."""
    calendar = _Calendar(start, deadline, today)
    subtitle = f"From {format_date(start)}, as it stands on {format_date(today)}."
    if not series:
        return Canvas(title, subtitle, 0, "No tasks to draw.").finish("progress", "No tasks.")
    shown = series[:_MOST_SERIES]
    rest = len(series) - len(shown)
    footnote = f"Left out: {count(rest, 'task')}." if rest else ""
    across = 1 if len(shown) <= 3 else 2
    width = (WIDTH - _GUTTER * (across - 1)) / across
    height = 150 if len(shown) == 1 else 72
    face = HEADING if across == 1 else SMALL_BOLD
    labels = [face.wrap(tidy(task.label), width, 2, keep_end=True) for task in shown]
    above = _VERDICT + face.leading * max(map(len, labels))
    step = above + height + _AXIS
    canvas = Canvas(title, subtitle, _LEGEND + step * math.ceil(len(shown) / across) - 14, footnote)
    _draw_legend(canvas)
    for number, task in enumerate(shown):
        row, column = divmod(number, across)
        plot = Box(column * (width + _GUTTER), _LEGEND + row * step + above, width, height)
        for up, line in enumerate(reversed(labels[number])):
            canvas.text((plot.x, plot.y - _VERDICT - (up + 0.5) * face.leading), line, face)
        _draw_frame(canvas, plot, calendar)
        _draw_task(canvas, plot, calendar, task)
    tasks = "; ".join(f"{tidy(s.label)}: {_status(s)}, {calendar.reached(s)}" for s in shown)
    parts = [f"Progress of {count(len(series), 'task')} towards the target.", footnote, f"{tasks}."]
    return canvas.finish("progress", " ".join(filter(None, parts)))


def _clamp(value: float) -> float:
    return min(1.0, max(0.0, value))


def _status(series: Series) -> str:
    return tidy(series.status).replace("_", " ")


def _draw_legend(canvas: Canvas) -> None:
    canvas.line([(0, 6), (24, 6)], INK, 2.4)
    canvas.text((30, 6), "progress", SMALL)
    canvas.line([(100, 6), (125, 6)], MUTED, 1.2, _PACE_DASHES)
    canvas.text((131, 6), "pace that the plan calls for", SMALL)
    canvas.line([(308, -1), (308, 13)], MUTED)
    canvas.text((316, 6), "today", SMALL)


def _draw_frame(canvas: Canvas, plot: Box, calendar: _Calendar) -> None:
    now, _ = calendar.locate(plot, calendar.today, 0)
    goal = calendar.locate(plot, calendar.deadline, 1)
    canvas.box(plot, WASH)
    for y in plot.y, plot.bottom:
        canvas.line([(plot.x, y), (plot.right, y)], RULE)
    canvas.text((plot.x + 4, plot.y + 9), "target", SMALL, MUTED)
    canvas.line([(plot.x, plot.bottom), goal, (plot.right, plot.y)], MUTED, 1.2, _PACE_DASHES)
    canvas.line([(now, plot.y), (now, plot.bottom + 3)], MUTED)
    canvas.text((plot.x, plot.bottom + 12), format_date(calendar.start), SMALL, MUTED)
    end = "today" if calendar.today >= calendar.deadline else "planned end"
    canvas.text((plot.right, plot.bottom + 12), end, SMALL, MUTED, "r")


def _draw_task(canvas: Canvas, plot: Box, calendar: _Calendar, series: Series) -> None:
    colour = _COLOURS.get(_status(series).lower(), MUTED)
    verdict = f"{calendar.reached(series)} · {_status(series)}"
    canvas.text((plot.x, plot.y - 14), HEADING.fit(verdict, plot.width), HEADING, colour)
    points = [calendar.locate(plot, day, value) for day, value in calendar.history(series)]
    canvas.line(points, colour, 2.4)
    canvas.dot(points[-1], 5.2, PAPER)
    canvas.dot(points[-1], 4, colour)
