"""A backtest's report as text. The tables are Markdown, and line up in a terminal."""

from collections.abc import Sequence

from keystone_graph.backtest.handover import FILE_METHODS, LEAST_FILES, HandoverScores
from keystone_graph.backtest.losses import LOSS_METHODS, LossScores
from keystone_graph.backtest.scores import METHODS, BacktestReport, Scores
from keystone_graph.backtest.stalls import Stalls
from keystone_graph.base.text import count

SIMPLE_RULES = [name for name in METHODS if name not in ("keystone", "hindsight")]


def format_report(report: BacktestReport) -> str:
    parts = [
        f"{count(report.mean.cases, 'case')}. captured@3 is the part of a module's next 180 days "
        "of work that the three people named did. Brackets hold 95% intervals.",
        _by_method(report.mean),
        _verdict(report.mean),
    ]
    if left := report.departures:
        parts += [f"The holder really left in {count(left.cases, 'case')}:", _by_method(left)]
        parts += [_verdict(left)]
    else:
        parts += ["The holder really left in none of them."]
    if len(report.repositories) > 1:
        parts += ["captured@3 by repository:", _by_repository(report)]
    parts.append(_stalls(report.stalls))
    if report.losses.repositories:
        parts += _losses(report.losses)
    if report.handover.repositories:
        parts += _handover(report.handover)
    if report.fitted_on:
        parts += [f"The weights were fitted on {', '.join(report.fitted_on)}: no fair test there."]
    return "\n\n".join(parts)


def _losses(scores: LossScores) -> list[str]:
    if not scores.cases:
        return ["The main writers' files hardly changed afterwards, so there is no needed@4."]
    each = scores.repositories.items() if len(scores.repositories) > 1 else ()
    rows = [
        [name, str(one.cases), *(f"{one.needed_at_4[method]:.3f}" for method in LOSS_METHODS)]
        for name, one in (("All", scores), *each)
        if one.cases
    ]
    return [
        "needed@4 is the part of the next 180 days of changes to a main writer's files that fell "
        "in the first four modules of their what-if:",
        format_table([["Writers", "Cases", *LOSS_METHODS.values()], *rows]),
    ]


def _handover(scores: HandoverScores) -> list[str]:
    if not scores.cases:
        return [
            f"Nobody held {LEAST_FILES} files that others then changed, so there is no needed@10."
        ]
    groups = [("All", scores), ("Really left", scores.departures)]
    each = scores.repositories.items() if len(scores.repositories) > 1 else ()
    rows = [
        [name, str(one.cases), *(f"{one.needed_at_10[method]:.3f}" for method in FILE_METHODS)]
        for name, one in (*groups, *each)
        if one.cases
    ]
    return [
        "needed@10 is the part of others' next 180 days of work in a holder's files that fell in "
        "the ten files named first:",
        format_table([["Holders", "Cases", *FILE_METHODS.values()], *rows]),
    ]


def _stalls(stalls: Stalls) -> str:
    if stalls.auc is None:
        return "Too few holders really left to tell whether what breaks goes on to stall."
    rates = (
        f"{rate:.0%} of the {number:,} {words}"
        for rate, number, words in (
            (stalls.stalled_if_broken, stalls.broken, "that a what-if calls broken"),
            (stalls.stalled_otherwise, stalls.cases - stalls.broken, "that it does not"),
        )
        if rate is not None
    )
    return (
        f"Of the modules whose holder really left, these stalled within a year: {'; '.join(rates)}."
        f" The AUC of what is retained is {stalls.auc:.2f}, where 0.5 is chance."
    )


def _by_method(scores: Scores) -> str:
    rows = [["Method", "captured@3", "Keystone's lead, in points", "hit@1", "precision@3"]]
    for name, label in METHODS.items():
        captured = f"{scores.captured_at_3[name]:.3f}"
        if name in scores.interval:
            captured += " ({:.3f} to {:.3f})".format(*scores.interval[name])
        lead = _lead(scores, name) if name in SIMPLE_RULES else ""
        hit, precision = scores.hit_at_1[name], scores.precision_at_3[name]
        rows.append([label, captured, lead, f"{hit:.3f}", f"{precision:.3f}"])
    return format_table(rows)


def _by_repository(report: BacktestReport) -> str:
    short = [name.replace("_", " ").capitalize() for name in METHODS]
    rows = [["Repository", "Cases", *short, "Lead over next largest"]]
    for repository, scores in report.repositories.items():
        if scores:
            captured = [f"{scores.captured_at_3[name]:.3f}" for name in METHODS]
            rows.append([repository, str(scores.cases), *captured, _lead(scores, "next_largest")])
        else:
            rows.append([repository, "0", *[""] * (len(METHODS) + 1)])
    return format_table(rows)


def _lead(scores: Scores, name: str) -> str:
    lead = f"{100 * (scores.captured_at_3['keystone'] - scores.captured_at_3[name]):+.1f}"
    if name not in scores.lead_interval:
        return lead
    low, high = scores.lead_interval[name]
    return f"{lead} ({100 * low:+.1f} to {100 * high:+.1f})"


def _verdict(scores: Scores) -> str:
    if not scores.lead_interval:
        return "That is too little history to tell Keystone from a simple rule."
    level = [METHODS[name].lower() for name in SIMPLE_RULES if scores.lead_interval[name][0] <= 0]
    if level:
        return f"Keystone is not shown to be better than: {'; '.join(level)}."
    return "Keystone is ahead of every simple rule, beyond the interval."


def format_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
