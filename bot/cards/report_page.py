"""A report as one web page, with no script and nothing to fetch.

It is built as a tree of elements, so no name can become markup.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from bot.cards import report_words as words
from bot.cards.card import File
from bot.cards.markup import STATUS_WORDS, listing
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, fold, printable
from keystone_graph.reports.fix_first import Fix
from keystone_graph.reports.report import Part, Report
from keystone_graph.reports.trend import TrendPoint

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_WIDTH, _FLOOR, _TALLEST, _BAR = 760, 190, 150, 170


def report_page(report: Report) -> File:
    day, subject = report.trend[-1].day, words.subject(report)
    title = f"Knowledge risk in {subject}"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        _tag("title", title),
        _tag("style", Path(__file__).with_suffix(".css").read_text()),
    )
    body = _tag("body", _tag("p", f"{title} · as of {format_date(day)}", class_="muted"))
    body.extend(list(_sections(report)))
    page = "<!doctype html>\n" + tostring(_tag("html", head, body, lang="en"), "unicode", "html")
    name = "-".join(["report", *re.findall("[a-z0-9]+", fold(report.scope or "")[:60]), str(day)])
    return File(f"{name}.html", page.encode(), title)


def _tag(tag: str, /, *children: Element | str, **attributes: object) -> Element:
    element = Element(tag, {key.rstrip("_"): str(value) for key, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = printable(child)
        else:
            element.text = printable(child)
    return element


def _sections(report: Report) -> Iterator[Element]:
    yield _tag("h1", words.verdict(report))
    if points := words.drawn_points(report):
        yield _tag("p", words.direction(report), class_="lead")
        meaning = "A module is at risk when it rests on one person, or on people no longer active."
        yield _tag("p", meaning, class_="muted")
        yield _tag("h2", "Modules at risk over time")
        yield _legend(points[-1])
        yield _chart(points)
    if report.fix_first:
        yield _tag("h2", "What to fix first")
        yield from (_fix(number, fix) for number, fix in enumerate(report.fix_first, 1))
    if report.goals:
        rows = (
            _row(
                "td",
                _tag("span", one.state.capitalize(), class_="good" if one.on_course else "bad"),
                _tag("div", _tag("h3", one.text), _tag("p", one.reason, class_="muted")),
            )
            for one in report.goals
        )
        yield _tag("section", _tag("h2", "Goals"), _tag("table", *rows), class_="short")
    for kind, plural in (("team", "Teams"), ("repository", "Repositories")):
        if parts := [one for one in report.parts if one.kind == kind]:
            heading = _tag("h2", f"{plural} side by side")
            yield _tag(
                "section", heading, _parts(report, parts), class_="short" * (len(parts) < 15)
            )
    yield _tag("h2", "What plans achieved")
    yield _tag(
        "p", " ".join(words.achievements(report.achieved)) or "No plan has results in this period."
    )
    if report.accepted or report.accepted_due:
        yield _tag("h2", "Accepted risks")
        yield _tag(
            "p", f"Accepted, and left out of the figures: {count(report.accepted, 'module')}."
        )
        for risk in report.accepted_due:
            yield _tag("p", _tag("b", risk.module), f" {words.due_words(risk)}.")
    notes = (_tag("p", one) for one in _notes(report))
    yield _tag("footer", _tag("h2", "How to read this"), *notes)


def _legend(now: TrendPoint) -> Element:
    keys = (
        _tag(
            "span",
            _tag("svg", _tag("rect", width=11, height=11, fill=colour), width=11, height=11),
            f"{label} ({size:,} today)",
        )
        for label, (size, colour) in zip(words.BANDS, words.bands(now), strict=True)
    )
    return _tag("p", *keys, class_="legend")


def _chart(points: Sequence[TrendPoint]) -> Element:
    chart = _tag("svg", viewBox=f"0 0 {_WIDTH} {_FLOOR + 38}", role="img", class_="chart")
    chart.append(_tag("title", "Modules by status on each day"))
    step, scale = _WIDTH / len(points), _TALLEST / max(one.judged for one in points)
    width = round(min(70, step * 0.66))
    for at, point in enumerate(points):
        x, top, day = round((at + 0.5) * step), float(_FLOOR), point.day
        for size, colour in words.bands(point):
            top -= size * scale
            box = {"y": f"{top:.1f}", "width": width, "height": f"{size * scale:.1f}"}
            chart.append(_tag("rect", x=x - width // 2, fill=colour, **box))
        chart.extend(
            [
                _tag("text", f"{point.share:.0%}", x=x, y=round(top - 20), class_="figure"),
                _tag("text", f"{point.at_risk} of {point.judged}", x=x, y=round(top - 6)),
                _tag("text", f"{day.day} {day:%b}", x=x, y=_FLOOR + 17),
                _tag("text", str(day.year), x=x, y=_FLOOR + 32),
            ]
        )
    chart.append(_tag("path", d=f"M0 {_FLOOR}H{_WIDTH}", stroke="#c9cfd9"))
    return chart


def _fix(number: int, fix: Fix) -> Element:
    facts = [
        STATUS_WORDS[fix.status].partition(" ")[2],
        "marked critical" * fix.critical,
        count(fix.files, "file"),
        count(fix.recent_changes, "recent change"),
        f"used by {count(fix.dependents, 'module')}" * bool(fix.dependents),
    ]
    terms = _tag("dl")
    for term, text in {
        "Action": fix.action,
        "Cost": f"{fix.cost}.",
        "Gain": f"{fix.gain}.",
    }.items():
        terms.extend([_tag("dt", term), _tag("dd", text)])
    about = _tag("p", " · ".join(filter(None, facts)), class_="muted")
    return _tag("div", _tag("h3", f"{number}. {fix.module}"), about, terms, class_="fix")


def _row(cell: str, *contents: Element | str) -> Element:
    return _tag("tr", *(_tag(cell, one) for one in contents))


def _parts(report: Report, parts: Sequence[Part]) -> Element:
    then = f"On {format_date(report.baseline.day)}" if report.baseline else "Earlier"
    heads = _row("th", parts[0].kind.capitalize(), "Its modules", "At risk today", then)
    table = _tag("table", _tag("thead", heads), class_="parts")
    for part in parts:
        bar, x = _tag("svg", width=_BAR, height=11), 0.0
        for size, colour in words.bands(part.now):
            width = _BAR * size / part.now.judged
            bar.append(_tag("rect", x=f"{x:.1f}", width=f"{width:.1f}", height=11, fill=colour))
            x += width
        before = _figure(part.before) if report.baseline and part.before.judged else "–"
        table.append(
            _row("td", part.name + " (dormant)" * part.dormant, bar, _figure(part.now), before)
        )
    return table


def _figure(point: TrendPoint) -> str:
    return f"{point.at_risk:,} of {point.judged:,} ({point.share:.0%})"


def _notes(report: Report) -> Iterator[str]:
    repos = listing(report.repos, 12) or "no repository"
    yield (
        f"Keystone worked this out from the merged changes of {repos}. "
        "It shows how work is spread, and rates nobody. Costs and gains are estimates."
    )
    yield (
        f"Orphaned: people active in the last {report.active_days} days hold under "
        f"{report.orphaned_below:.0%} of the knowledge of a module. Fragile: under "
        f"{report.fragile_below:.0%}. One main holder: one person has half or more of what they "
        "hold, and twice as much as the next."
    )
    yield "Past days show today's modules as they stood then. Deleted code is left out."
    if report.unjudged:
        yield f"Too little history to judge, and not counted: {count(report.unjudged, 'module')}."
    if report.unreviewed:
        where = "" if report.unreviewed == report.repos else f" in {listing(report.unreviewed)}"
        yield f"Few or no reviews are recorded{where}, so risk may be overstated."
    if report.stale:
        yield f"Out of date: {listing(report.stale)}."
    yield from (f"{warning}." for warning in report.behind)
    if report.hidden_repos:
        hidden = count(report.hidden_repos, "repository", "repositories")
        yield f"Left out, for having another audience: {hidden}."
