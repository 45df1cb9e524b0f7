"""The sentences and colours that a report's card, chart and page share."""

from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count
from keystone_graph.reports.report import Achieved, DueRisk, Report
from keystone_graph.reports.trend import TrendPoint

# From the bottom of a bar up.
BANDS = {
    "Orphaned": "#9e1b32",
    "Fragile": "#f0923a",
    "One main holder": "#f8d878",
    "Healthy": "#dfebf5",
}
STEADY_POINTS = 2


def bands(point: TrendPoint) -> list[tuple[int, str]]:
    sizes = (point.orphaned, point.fragile, point.single, point.judged - point.at_risk)
    return list(zip(sizes, BANDS.values(), strict=True))


def drawn_points(report: Report) -> list[TrendPoint]:
    """Without the days before there was anything to judge."""
    first = next((at for at, one in enumerate(report.trend) if one.judged), len(report.trend))
    return report.trend[first:]


def subject(report: Report) -> str:
    if report.scope or report.org != "default":
        return report.scope or report.org
    return (
        report.repos[0]
        if len(report.repos) == 1
        else count(len(report.repos), "repository", "repositories")
    )


def verdict(report: Report) -> str:
    now = report.trend[-1]
    if not now.judged:
        return "Too little history to judge any module"
    verb = "is" if now.at_risk == 1 else "are"
    return f"{now.at_risk:,} of {count(now.judged, 'module')} {verb} at risk"


def direction(report: Report) -> str:
    """By share, since the number of modules grows."""
    now, then = report.trend[-1], report.baseline
    if not then:
        return "There is no earlier day to compare with."
    moved = round(100 * now.share) - round(100 * then.share)
    way = (
        "about level with"
        if abs(moved) <= STEADY_POINTS
        else "up from"
        if moved > 0
        else "down from"
    )
    return (
        f"That is {now.share:.0%}, {way} {then.share:.0%} "
        f"({then.at_risk:,} of {then.judged:,}) on {format_date(then.day)}."
    )


def achievements(done: Achieved) -> list[str]:
    sentences = [
        (done.tasks_done or done.tasks_open)
        and f"{count(done.tasks_done, 'task')} done, and {done.tasks_open:,} under way"
        + (f", {done.tasks_late:,} of them late." if done.tasks_late else "."),
        (done.prs_written or done.prs_reviewed)
        and f"Learners wrote {count(done.prs_written, 'PR')} and reviewed {done.prs_reviewed:,}.",
        done.modules_recovered and f"{count(done.modules_recovered, 'module')} came out of risk.",
        done.answers and f"{count(done.answers, 'answer')} about the code written down.",
    ]
    return [one for one in sentences if one]


def due_words(risk: DueRisk) -> str:
    return f"{'came' if risk.lapsed else 'comes'} back on {format_date(risk.until)}"
