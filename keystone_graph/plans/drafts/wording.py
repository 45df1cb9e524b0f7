"""The words that go to a forge or a tracker. They speak of sharing, and give no reason."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from keystone_graph.base.dates import format_date
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.results import Evidence
from keystone_graph.base.text import count
from keystone_graph.connectors.forges.markdown import plain
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress

PULL_TITLE = "Add code owners for a knowledge-sharing plan"
MOST_LISTED = 25


def assignment(pairing: TaskProgress) -> str:
    if not pairing.write + pairing.review:
        return "The module sees few PRs, so go through its code and the PRs below."
    parts = {"write": pairing.write, "review": pairing.review}
    work = " and ".join(f"{verb} {count(n, 'PR')}" for verb, n in parts.items() if n)
    by = f" by {format_date(pairing.due_on)}" if pairing.due_on else ""
    return f"{work[0].upper()}{work[1:]} there{by}."


def issue_title(pairing: TaskProgress) -> str:
    return f"Knowledge sharing: {pairing.successor.name} on {_place(pairing)}"


def issue_body(
    pairing: TaskProgress,
    owner: str | None,
    mentor: str | None,
    others: Sequence[TaskProgress] = (),
) -> str:
    """`owner` is the successor's @login, which is the one mention that the issue makes."""
    who = owner or plain(pairing.successor.name)
    paragraphs = [
        f"So that more people know **{plain(_place(pairing))}**, {who} is taking on a part of "
        "its work" + (f", pairing with {plain(mentor)}." if mentor else "."),
        assignment(pairing),
    ]
    if pairing.reading:
        paragraphs += ["### Read first", "\n".join(f"- [ ] {_link(pr)}" for pr in pairing.reading)]
    for task in (pairing, *others):
        if not kind_of(task).is_measured and task.title:
            paragraphs += [f"### {plain(task.title)}", "\n".join(_checklist(task))]
    if pairing.write or pairing.review:
        paragraphs.append("Keystone counts the merged PRs, so they need no report.")
    return "\n\n".join(paragraphs)


def ticket_title(task: TaskProgress) -> str:
    where = f" in {_place(task)}" if task.module else ""
    return f"Knowledge sharing, {task.successor.name}: {task.title or 'Work'}{where}"


def ticket_body(task: TaskProgress, mentor: str | None) -> str:
    """Plain text."""
    people = " with ".join(filter(None, (task.successor.name, mentor)))
    things = [(item.text, item.url) for item in task.items]
    things += [(f"Read {pr.id} {pr.title}", pr.url) for pr in task.reading]
    if kind_of(task).is_measured:
        end = f"{assignment(task)} Keystone counts the merged PRs."
    else:
        end = "{} in Slack: {}".format(*kind_of(task).in_slack(task))
    listed = "\n".join(f"- {text} {url or ''}".rstrip() for text, url in things[:MOST_LISTED])
    return "\n\n".join(filter(None, (f"For {people}.", listed, end)))


def pull_body(owners: Sequence[tuple[TaskProgress, str]]) -> str:
    added = "\n".join(f"- {plain(_place(pairing))}: {owner}" for pairing, owner in owners)
    return (
        f"So that more people know these parts, this asks them for reviews there too:\n\n{added}"
        "\n\nEvery present owner stays, and no other path changes owners."
    )


def _checklist(task: TaskProgress) -> Iterator[str]:
    """Questions stay in Keystone, where their holder sees who reads an answer."""
    for item in task.items:
        yield f"- [ ] {_linked(item.text, item.url)}"
    yield "- [ ] {} in Slack: `{}`".format(*kind_of(task).in_slack(task))


def _place(pairing: TaskProgress) -> str:
    repo, folder = split_module_id(pairing.module)
    return folder or repo


def _link(pr: Evidence) -> str:
    return _linked(f"{pr.title} ({pr.id})", pr.url)


def _linked(text: str, url: str | None) -> str:
    is_web = url and url.startswith(("https://", "http://"))
    return f"[{plain(text)}]({quote(url, safe='%/:?=&#+~')})" if url and is_web else plain(text)
