"""The DM that asks a learner to look at a PR, in place of a comment on it."""

from collections.abc import Iterator, Sequence
from functools import partial

from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import code, fmt, link
from bot.delivery.notices import Notice
from bot.delivery.poster import Poster
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.memory.nudges import Nudge, nudges
from keystone_graph.reports.pr_check import PROBLEMS, Finding
from keystone_graph.reports.pr_polling import FINDINGS
from keystone_graph.reports.weekly_cap import WEEK


def notices_for_learners(snapshot: Snapshot, poster: Poster) -> Iterator[Notice]:
    org = snapshot.org
    for nudge in nudges(org).values() if org.settings.check.notify == "dm" else ():
        if not nudge.direct or nudge.seen < org.clock() - WEEK:
            continue
        findings = FINDINGS.validate_json(nudge.direct)
        for person in nudge.named:
            own = [one for one in findings if one.reviewer and one.reviewer.person == person]
            if own and person not in snapshot.absences and (user := poster.user_of(org, person)):
                message = partial(_message, nudge, own)
                yield Notice(f"check:{nudge.pr}:{person}", user, person, message)


def _message(nudge: Nudge, findings: Sequence[Finding], snapshot: Snapshot) -> Message | None:
    if not snapshot.repos.shows(nudge.pr):
        return None
    card = Card(snapshot.org.name)
    card.headline(f"Could you review {nudge.pr}?")
    for one in findings:
        card.section(fmt("{} {}.", code(one.module), PROBLEMS[one.kind]))
    card.section(fmt("You are well placed to learn it: {}", link(nudge.url, nudge.pr)))
    card.buttons(Button("Who knows it", call("who_knows", topic=findings[0].module)))
    return card.message()
