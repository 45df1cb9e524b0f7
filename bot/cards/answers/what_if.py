"""The what-if card, and the successors behind it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bot.cards.accounts import on_call_line, stale_on_call, ties_line
from bot.cards.card import Button, Card, call
from bot.cards.markup import (
    Markup,
    agents_words,
    bar,
    cite,
    cite_titled,
    code,
    file_names,
    fmt,
    join,
    lines,
    module_line,
    name_with_standing,
    percent,
    plain,
    short_module,
    some_modules,
)
from bot.cards.registry import card_for
from keystone_graph.analysis.ranking.candidates import Candidate
from keystone_graph.analysis.risk import BROKEN
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.tools.what_if import ModuleLoss, Successors, WhatIf

MODULES_PER_PAGE = 4
SMALL_LOSS = 0.1  # of the largest
NOTHING_WATCHED = "No code or CI module has enough changes to judge yet"
NOBODY = "Nobody active has worked on it or near it."


@card_for
def build_what_if(card: Card, data: WhatIf) -> None:
    who, ids = listing([one.name for one in data.people], 2), [one.person for one in data.people]
    repo = card.asked and card.asked.args.get("repo")
    if not data.can_judge:
        card.headline(NOTHING_WATCHED)
        card.section(
            fmt("So I cannot say what would break without {}. Ask who knows a module.", who)
        )
        _add_accounts(card, data)
        return
    rows = _rows(data.losses)
    outcome = _outcome(data, rows)
    if data.inactive_since:
        card.headline(f"Already without {who}: {outcome or 'nothing broke'}")
        card.footnote(f"No change written or reviewed since {format_date(data.inactive_since)}.")
    else:
        card.headline(
            f"If {who} {'leaves' if len(ids) == 1 else 'leave'}: {outcome or 'nothing breaks'}"
        )
    if not data.losses:
        card.section(
            f"Others retain enough of the {count(data.held, 'module')} that they hold part of."
            if data.held
            else "They hold little of any code or CI module that has enough history to judge."
        )
    else:
        card.footnote(_tally(data))
    _add_accounts(card, data)
    for row in card.page(rows, MODULES_PER_PAGE):
        if len(row) == 1:
            _add_loss(card, row[0])
        else:
            card.section(_siblings(row))
    listed = {one.module for one in data.losses}
    if lone := [one for one in data.one_holder_left if one.module not in listed]:
        shown = [
            fmt("{} ({})", code(short_module(one.module)), one.holder.name) for one in lone[:3]
        ]
        rest = f"{len(lone) - 3} more" if len(lone) > 3 else None
        card.footnote(fmt("🟡 Left with one main holder: {}", join([*shown, rest], ", ")))
    for label, modules in (
        (
            "Mostly theirs, with too few changes to judge",
            [one for one in data.unjudged if one not in listed],
        ),
        ("No history shows who knows", data.without_history),
    ):
        if modules:
            card.footnote(fmt("⚪ {}: {}", label, some_modules(modules)))
    if not data.losses and (data.ties or data.on_call):
        card.actions(Button("Start the handover", call("handover_form", people=ids)))
    if data.losses:
        card.actions(
            Button("Start the handover", call("handover_form", people=ids)),
            Button("Who steps in", call("successors", people=ids, repo=repo)),
            card.proof_button(),
            Button("Picture", call("module_wall", people=ids, repo=repo)),
        )


def _add_accounts(card: Card, data: WhatIf) -> None:
    if card.show.page == 1:
        card.section(lines(ties_line(data.ties), on_call_line(data.on_call)))
        card.footnote(stale_on_call(data.on_call_read))


def breakage_count(statuses: Sequence[str], among: Mapping[str, int] | None = None) -> str:
    """ "2 modules orphaned, 1 fragile (1 dormant)"; empty if nothing breaks."""
    counts = Counter(statuses)
    kinds = [kind for kind in ("orphaned", "fragile") if counts[kind]]
    broken = ", ".join(
        f"{counts[kind] if at else count(counts[kind], 'module')} {kind}"
        for at, kind in enumerate(kinds)
    )
    asides = ", ".join(f"{number:,} {words}" for words, number in (among or {}).items() if number)
    return f"{broken} ({asides})" if asides else broken


def _outcome(data: WhatIf, rows: Sequence[Sequence[ModuleLoss]]) -> str:
    """Of the first row, so that the headline and the rows tell one story."""
    if rows and rows[0][0].loss < SMALL_LOSS * max(one.loss for one in data.losses):
        return breakage_count([one.status for one in data.modules])  # the most is further down
    if rows:
        first = short_module(rows[0][0].module)
        return f"the largest gap is in {first}"
    if data.unjudged:
        return f"{count(len(data.unjudged), 'module')} of theirs cannot be judged"
    if data.without_history:
        return "no break seen, but some code has no history"
    is_needed = data.ties or any(duty.is_thin or duty.shifts_after for duty in data.on_call)
    return "no module breaks, but some things hang on them" if is_needed else ""


def _tally(data: WhatIf) -> Markup:
    broken, others = data.modules, len(data.losses) - len(data.modules)
    if not broken:
        return plain(f"No module breaks, but they leave a gap in {count(others, 'module')}.")
    but = {
        "broken already": sum(one.status_before in BROKEN for one in broken),
        "supporting code": sum(one.supporting for one in broken),
    }
    rest = others and f"a gap in {others:,} more"
    return join([breakage_count([one.status for one in broken], but), rest])


def _rows(losses: Sequence[ModuleLoss]) -> list[list[ModuleLoss]]:
    """Small modules in one folder share a row, where the first of them would stand."""
    small = SMALL_LOSS * max((one.loss for one in losses), default=0)
    rows: dict[object, list[ModuleLoss]] = {}
    for at, one in enumerate(losses):
        parent = one.module.rpartition("/")[0]
        folds = at and parent and one.loss < small and one.mark == "normal"
        rows.setdefault((parent, one.supporting) if folds else at, []).append(one)
    return [*rows.values()]


def _siblings(row: Sequence[ModuleLoss]) -> Markup:
    parent = row[0].module.rpartition("/")[0]
    broken = breakage_count([one.status for one in row if one.judged])
    firsts = Counter(one.name for it in row for one in it.successors[:1] if one.placed)
    return lines(
        join([fmt("*{} smaller modules* in {}", len(row), code(short_module(parent))), broken]),
        some_modules([one.module.rpartition("/")[2] for one in row], 5),
        firsts and f"Steps in: {listing([name for name, _ in firsts.most_common()])}",
    )


def _add_loss(card: Card, module: ModuleLoss) -> None:
    was = module.status_before if module.status_before in BROKEN else None
    best = module.successors[:1]
    others = [one for one in module.successors[1:] if one.placed and one.share]
    whose = "Their files: {}" if module.file_count else "Had a large part in {}"
    status = module.status if module.judged else None
    card.section(
        lines(
            module_line(
                status,
                module.module,
                module.mark,
                module.about,
                module.supporting and "supporting code",
            ),
            module.files and fmt(whose, file_names(module.files, module.file_count)),
            join(
                [
                    fmt(
                        "{} {} → *{}* at risk",
                        bar(1 - module.retained),
                        percent(max(0.0, 1 - module.retained_before)),
                        percent(1 - module.retained),
                    ),
                    was and module.judged and f"{was} before",
                    "dormant" if module.dormant else count(module.recent_changes, "recent change"),
                    module.dependents and f"imported by {count(module.dependents, 'module')}",
                ]
            ),
            _who_steps_in(best[0]) if best else NOBODY,
        )
    )
    card.footnote(
        join(
            [
                *(
                    join(
                        [
                            f"{one.name} holds {percent(one.share)}",
                            *map(cite_titled, one.evidence[:1]),
                        ],
                        ": ",
                    )
                    for one in module.leavers[:2]
                ),
                len(module.leavers) > 2 and f"{len(module.leavers) - 2} more of them hold some",
                *(
                    f"{one.name} ({percent(one.share)}) is leaving too"
                    for one in module.also_leaving[:2]
                ),
                agents_words(module.agents),
                others and f"Next: {listing([one.name for one in others])}",
            ]
        )
    )


def _who_steps_in(best: Candidate) -> Markup:
    words = "Steps in: {}" if best.placed else "Nobody is placed to take this. Nearest: {}"
    return fmt(words, _candidate(best))


def _candidate(candidate: Candidate, most: int = 2) -> Markup:
    thin = Markup(" _(thin evidence)_" if candidate.basis == "thin" else "")
    return fmt(
        "{}, {}{} {}",
        name_with_standing(candidate),
        candidate.reason,
        thin,
        cite(candidate.evidence[:most]),
    )


@card_for
def build_successors(card: Card, data: Successors) -> None:
    who, ids = listing([one.name for one in data.people], 2), [one.person for one in data.people]
    by_module = {
        module: [one for one in data.candidates if one.module == module] for module in data.modules
    }
    firsts = Counter(found[0].name for found in by_module.values() if found and found[0].placed)
    names = listing([name for name, _ in firsts.most_common()], 2)
    card.headline(
        f"{names} could step in for {who}" if firsts else f"Nobody is placed to step in for {who}"
    )
    for module in card.page(data.modules, MODULES_PER_PAGE):
        found = by_module[module]
        thin = found and all(one.basis == "thin" or not one.placed for one in found)
        card.section(
            lines(
                code(module),
                *(
                    fmt("{} {} {}", bar(one.share), percent(one.share), _candidate(one, 3))
                    for one in found
                ),
                Markup("_Nobody is a good fit yet: plan for a handover._") if thin else None,
                None if found else NOBODY,
            )
        )
    card.actions(
        Button("Start the handover", call("handover_form", people=ids)),
        card.proof_button() if data.candidates else None,
    )
