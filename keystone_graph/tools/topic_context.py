"""The rules, reasons, procedures and commands of a module, a file or a topic."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.files import files_of_part
from keystone_graph.analysis.kept_writings import answer_writings, kept_writings
from keystone_graph.analysis.lookup import Area, Unknown, match_areas, near_modules, nearest
from keystone_graph.analysis.mentions import mentions_in
from keystone_graph.analysis.pages import SourceState, stale_sources
from keystone_graph.analysis.passages import ORIGINS, Passage, explaining
from keystone_graph.analysis.scope import EVERYWHERE
from keystone_graph.analysis.search import Search
from keystone_graph.analysis.writings import Writing
from keystone_graph.base.paths import ancestors, module_id
from keystone_graph.base.results import Data, Nothing
from keystone_graph.base.text import shorten
from keystone_graph.base.web_urls import line_address
from keystone_graph.base.words import stems_in
from keystone_graph.plans.handover.written import (
    Written,
    merged,
    statements_in,
    writings_about,
    writings_of,
)
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, Slot, tool

MOST_SECTIONS = 40
LONGEST_COMMENT = 320
_NO_RULE = re.compile(r"(?i)licen[sc]e|copyright|redistribut|^(?:todo|fixme)\b")
_MEANT_TO_LAST = ("document", "page", "ticket")  # a PR's "must" speaks of that change alone


class ContextArgs(Args):
    topic: Annotated[str, Slot.TOPIC]
    """A module, a file, a topic of the settings, or a few words."""
    limit: Limit = 30


class TopicContext(Data):
    topic: str
    modules: list[str]
    rules: list[Written]
    """The strictest first. For a file, those about it come before all others."""
    about_file: int | None = None
    """For a file: how many of the rules are about it. The others hold for the code around it."""
    reasoning: list[Written]
    skills: list[Written]
    """Procedures."""
    commands: list[Written]
    unlisted: int
    stale_sources: list[SourceState]
    failed_sources: list[str]
    unread_repos: list[str]
    """Those whose text may not be quoted here, until an admin sets their audience."""


@tool("context {topic}", job=Job.CODE)
def get_context(context: Context, args: ContextArgs) -> TopicContext | Nothing:
    """The rules, reasoning, procedures and commands for a module, file or topic, with sources.

    Read it before changing code. It is merged from docs, pages, tickets, notes and answers.
    """
    topics, directory = context.org.settings.topics, context.directory
    name = next((topic for topic in topics if topic.lower() == args.topic.lower()), None)
    area = context.area(args.topic) if not name and match_areas(directory, args.topic) else None
    modules, phrases = list(area.modules if area else ()), [] if area else [args.topic]
    for entry in topics[name] if name else ():
        named = [module for one in match_areas(directory, entry) for module in one.modules]
        modules += named
        phrases += [] if named else [entry]
    modules = list({module.id: module for module in modules}.values())
    writings, failed = writings_of(context, modules)
    writings += [
        *writings_about(context, modules, answer_writings(context)),
        *_inherited(context, modules),
    ]
    kept = kept_writings(context) if phrases else []
    writings += [one for phrase in phrases for one in _naming(context, phrase, kept)]
    said, own = merged(writings), None
    shaping = explaining(context, area).passages if area else []
    reasons = [_as_reason(one) for one in shaping if one.kind in ("change", "review", "issue")]
    if area and area.part:
        own, wider = _about_file(context, area, said)
        said = [*own, *reasons, *wider]
    else:
        said += reasons
    searched = directory.modules.values() if phrases else modules
    unread = context.snapshot.repos.unread(module.repo for module in searched)
    if not (said or modules or name or unread):
        near = nearest(args.topic, {topic.lower(): topic for topic in topics})
        raise Unknown("module", args.topic, near + near_modules(directory, args.topic))
    subject, stale = (
        name or (area and (area.part or area.name)) or args.topic,
        stale_sources(context),
    )
    if not (said or failed or stale or unread):
        return Nothing(
            reason=f"Nothing is written about {subject}. Start with: /keystone note TEXT"
        )
    kinds = [
        [one for one in said if one.kind == kind]
        for kind in ("rule", "reason", "procedure", "command")
    ]
    rules, reasoning, skills, commands = (found[: args.limit] for found in kinds)
    return TopicContext(
        topic=subject,
        modules=[module.id for module in modules],
        rules=rules,
        about_file=None if own is None else sum(one in own for one in rules),
        reasoning=reasoning,
        skills=skills,
        commands=commands,
        unlisted=sum(len(found[args.limit :]) for found in kinds),
        stale_sources=stale,
        failed_sources=failed,
        unread_repos=unread,
    )


def _about_file(
    context: Context, area: Area, said: Sequence[Written]
) -> tuple[list[Written], list[Written]]:
    """What its own comments lay down, and what names it. Then what names no other code."""
    name, own, general = str(area.part).rpartition("/")[2].lower(), [], []
    for one in said:
        named = mentions_in(context.directory, one.text).modules
        if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", one.text.lower()):
            own.append(one)
        elif not named or area.modules[0] in named:
            general.append(one)
    return [*_comment_rules(context, area), *own], general


def _comment_rules(context: Context, area: Area) -> Iterator[Written]:
    from keystone_graph.ingest.clues.comments import all_comments, may_have_comments
    from keystone_graph.ingest.repos.source_code import code_at

    repo = context.directory.repos[area.modules[0].repo]
    paths = [file["path"] for file in files_of_part(context.snapshot, area)]
    if len(paths) != 1 or not may_have_comments(paths[0]):
        return
    for line, comment in all_comments(code_at(context.snapshot, repo.name, paths) or ""):
        rules = [one.text for one in statements_in(comment, "plain") if one.strength == "must"]
        if rules and not _NO_RULE.search(comment):
            subject = comment.partition(". ")[0]  # "It must…" needs the sentence that names it
            quoted = comment if len(comment) <= LONGEST_COMMENT else " ".join(rules)
            quoted = quoted if subject in quoted else f"{shorten(subject, 100)} … {quoted}"
            yield Written(
                title=f"{paths[0]}, line {line}",
                url=line_address(repo.file_url(paths[0]), line),
                kind="rule",
                strength="must",
                text=shorten(quoted, LONGEST_COMMENT),
            )


def _inherited(context: Context, modules: Sequence[Module]) -> list[Writing]:
    """What binds a folder, such as a repository's guide, binds all that lies in it."""
    above = {module_id(one.repo, up) for one in modules for up in ("", *ancestors(one.folder))}
    known, own = context.directory.modules, {module.id for module in modules}
    parents = [known[id] for id in sorted(above - own) if id in known]
    return writings_of(context, parents, only_documents=True)[0]


def _naming(context: Context, phrase: str, kept: Sequence[Writing]) -> Iterator[Writing]:
    """From a section with the phrase in its heading, everything. Elsewhere, what has it."""
    search = Search(context.snapshot, phrase)
    rows = search.texts(EVERYWHERE, 10 * MOST_SECTIONS)
    rows = [row for row in rows if row["kind"] in _MEANT_TO_LAST][:MOST_SECTIONS]
    origins = context.snapshot.facts.read(ORIGINS, nodes=[row["node"] for row in rows])
    urls, wanted = {row["node"]: row["url"] for row in origins}, set(search.weights)
    texts = [
        (row["title"] if row["source"] else row["id"], urls[row["node"]], row["title"], row["text"])
        for row in rows
    ]
    texts += [(one.source, one.url, one.title, one.text) for one in kept]
    for source, url, heading, text in texts if wanted else ():
        if search.match(f"{source} {heading}", text).words == len(wanted):
            found = statements_in(f"# {' '.join(heading.split())}\n\n{text}")
            said = [one for one in found if wanted <= {*stems_in(f"{source} {heading} {one.text}")}]
            yield Writing("passage", source, source, url=url, statements=said)


def _as_reason(passage: Passage) -> Written:
    title = passage.source + (f" ({passage.replaced})" if passage.replaced else "")
    return Written(title=title, url=passage.url, kind="reason", strength=None, text=passage.text)
