"""Cards about people: the list, one person, and a path for someone who is new."""

from bot.cards.card import Card
from bot.cards.markup import (
    Markup,
    bar,
    cite,
    cite_titled,
    code,
    fmt,
    join,
    lines,
    link,
    percent,
    period_words,
    short_module,
    some_modules,
    work_of,
)
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.tools.people import ListedPerson, Onboarding, PeopleList, Profile

PEOPLE_PER_PAGE = 15
MODULES_PER_PAGE = 6


@card_for
def build_people(card: Card, data: PeopleList) -> None:
    if data.without:
        _add_loads(card, data)
        return
    where = f" in {data.repo}" if data.repo else ""
    sort = card.asked and card.asked.args.get("sort")
    others = data.total - data.members
    card.headline(
        f"{count(data.members, 'active member')}{where}"
        + f", and {count(others, 'other')}" * bool(others)
    )
    card.section(
        lines(*(_person_line(one, sort) for one in card.page(data.people, PEOPLE_PER_PAGE)))
    )
    card.note_unlisted(len(data.people), data.total)
    card.footnote(fmt("To correct one: {}", code("/keystone mark PERSON as member|outsider|bot")))


def _add_loads(card: Card, data: PeopleList) -> None:
    who, needed = listing([one.name for one in data.without], 2), data.to_hand_over or 0
    over = [one.name for one in data.people if (one.load or 0) > data.most_each]
    if over:
        card.headline(f"Without {who}: {listing(over, 2)} would be overloaded")
    elif needed:
        card.headline(f"Without {who}: nobody gets over {count(data.most_each, 'module')}")
    else:
        card.headline(f"Without {who}: no module needs a successor")
        return
    for one in card.page(data.people, MODULES_PER_PAGE):
        load = f"first in line for {len(one.steps_in):,} of {count(needed, 'module')}"
        pairings = one.open_pairings and count(one.open_pairings, "open pairing")
        modules = some_modules([short_module(it.module) for it in one.steps_in])
        card.section(
            lines(
                join([fmt("*{}*", one.name), load, pairings]),
                join([modules, cite(one.steps_in[0].evidence[:1])]),
            )
        )
    if data.nobody_placed:
        card.section(fmt("*Nobody is placed for* {}", some_modules(data.nobody_placed)))
    card.note_unlisted(len(data.people), data.total)
    card.footnote(f"A plan gives one person at most {count(data.most_each, 'module')}.")


def _person_line(one: ListedPerson, sort: object) -> Markup:
    out = one.availability
    when = ""
    if out and out.state == "away":
        when = period_words(out.start, out.day)
    elif out and out.day:
        when = f" {'on' if out.state == 'leaving' else 'since'} {format_date(out.day)}"
    return join(
        [
            fmt("*{}*" if one.standing == "member" else "{}", one.name),
            one.standing != "member" and one.standing,
            listing(one.teams),
            not one.last and "no commits yet",
            sort == "modules" and f"main holder of {count(one.main_holder_of, 'module')}",
            sort == "tasks" and one.open_pairings and count(one.open_pairings, "open pairing"),
            out and f"🔒 {out.state}{when}",
        ]
    )


@card_for
def build_profile(card: Card, data: Profile) -> None:
    name = data.person.name
    if data.modules:
        card.headline(
            f"{name} knows {count(data.total, 'module')}, above all {data.modules[0].module}"
        )
    else:
        card.headline(f"History does not yet show {name} holding a module")
    for one in card.page(data.modules, MODULES_PER_PAGE):
        others = listing([other.name for other in one.shared_with])
        card.section(
            lines(
                join(
                    [
                        fmt("{} {} {}", bar(one.share), percent(one.share), code(one.module)),
                        work_of(one),
                    ]
                ),
                join(
                    [
                        f"Shared with {others}" if others else "Not shared yet",
                        cite(one.evidence[:2]),
                    ]
                ),
            )
        )
    if data.could_learn:
        learn = (fmt("{} {}", code(one.module), one.reason) for one in data.could_learn)
        card.section(lines(Markup("*Could learn next*"), *learn))
    card.footnote(
        join([listing(data.teams), "From merged changes and reviews alone. It rates nobody."])
    )
    card.buttons(card.proof_button() if data.modules else None)


@card_for
def build_onboarding(card: Card, data: Onboarding) -> None:
    card.headline(f"A path for {data.person.name}: start with {data.modules[0].module}")
    for number, step in enumerate(data.modules, 1):
        done = step.progress
        documents = (link(one.url, one.title) for one in step.documents[:1])
        card.section(
            lines(
                join(
                    [
                        fmt("*{}.* {}", number, code(step.module)),
                        step.sit_with and fmt("sit with *{}*", step.sit_with.name),
                    ]
                ),
                (step.reading or step.documents)
                and fmt("Read: {}", join([*documents, *map(cite_titled, step.reading[:2])])),
                done
                and not done.minor
                and fmt("So far: {} {}", work_of(done), cite(done.evidence[:2])),
            )
        )
    where = f" in {data.repo}" if data.repo else ""
    card.footnote(f"Where one more holder helps most{where}. Merged PRs show up here as progress.")
