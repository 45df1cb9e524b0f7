"""A module's answers as a Markdown page. It says nothing of a plan, or of why they were asked."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from keystone_graph.analysis.answers import Answer
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.summaries import Summary
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, fenced, prose_and_code, with_dashes

FOLDER = "docs/knowledge"

_SPAN_OR_MARKUP = re.compile(
    r"(?P<span>(?<!`)`[^`\n]+`(?!`))"
    # What means the same in Slack and in Markdown: a link, emphasis around words, a bullet.
    r"|(?P<meant>(?<![^\s(])https?://[\w%/:?=&#+~@.,;*$-]+(?![^\s)])"
    r"|(?<!\S)(?P<mark>\*\*?|_)[^\W_][\w ,'’-]*(?<![\W_])(?P=mark)(?=[.,:;!?]?(?!\S))|^ *\* )"
    r"|[*~$]|(?<![^\W_])_|_(?![^\W_])"
    r"|`|\\(?![^\W_]| )|<(?! )|\](?=[(:])|&(?=#?\w+;)|#(?=#*(?!\S))|^[ \t>]*[-=](?=[-= \t]*$)",
    re.MULTILINE,
)
_TABLE_RULE = re.compile(r"^[> ]*[|:-][ |:-]*$", re.MULTILINE)
_LINE_BREAK = re.compile(r"(?<=\S)(?=\n(?! *(?:[-*+]|\d+[.)]) ))")


def path_of(module: Module) -> str:
    parts = (re.sub(r"[^\w.-]", "-", part) for part in (module.folder or "index").split("/"))
    return f"{FOLDER}/{'/'.join(parts)}.md"


def page_of(module: Module, answers: Sequence[Answer], summary: Summary | None = None) -> str:
    blocks = [_opening(module)]
    if summary:
        sentences = (f"- {_line(one.text)} ({', '.join(one.answers)})" for one in summary.sentences)
        blocks += ["## Summary", "A model made this of the answers below.", "\n".join(sentences)]
    return "\n\n".join([*blocks, *map(_section, answers)]) + "\n"


def added_to(present: str | None, *, module: Module, answers: Sequence[Answer]) -> str:
    """The page in the repository with these answers. All else in it stays as it is."""
    text = present or _opening(module)
    for answer in answers:
        before, found, rest = text.partition(_marker(answer))
        _, closed, after = rest.partition(_marker(answer, "/"))
        if found and closed:
            text = before + _section(answer) + after
        else:
            text = f"{text.rstrip()}\n\n{_section(answer)}\n"
    return text


def _opening(module: Module) -> str:
    title = _line(module.folder or module.repo)
    return f"# {title}\n\nQuestions about this code, answered by the people who know it."


def _marker(answer: Answer, closing: str = "") -> str:
    return f"<!-- {closing}keystone:{answer.id} -->"


def _section(answer: Answer) -> str:
    writer = _line(answer.writer.name) if answer.writer else None
    files = ", ".join(f"`{path.replace('`', '')}`" for path in answer.files[:5])
    is_link = answer.url and answer.url.startswith(("https://", "http://"))
    about = f"[context]({quote(answer.url or '', safe='%/:?=&#+~@')})" if is_link else None
    facts = [answer.id, writer, format_date(answer.day), files, about]
    warning = None
    if answer.rewritten:
        warning = "> **This code has since been rewritten**, so the answer may no longer hold."
    elif answer.changes_since:
        warning = f"> This code has had {count(answer.changes_since, 'change')} since."
    blocks = [
        _marker(answer),
        f"## {_line(answer.question)}",
        warning,
        as_page_text(answer.text),
        "— " + " · ".join(filter(None, facts)),
        _marker(answer, "/"),
    ]
    return "\n\n".join(filter(None, blocks))


def _line(text: str) -> str:
    return _escaped(" ".join(text.split()))


def as_page_text(text: str) -> str:
    """Reads as it was written. Lists and code stay; headings, images and HTML become plain text."""
    blocks = []
    for at, piece in enumerate(prose_and_code(text)):
        if at % 2:
            blocks.append(fenced(_unmarked(piece)))
        else:
            listed = with_dashes(piece.strip())
            paragraphs = map(_escaped, re.split(r"\n\s*\n", listed))
            blocks += [_LINE_BREAK.sub("  ", paragraph) for paragraph in paragraphs]
    return "\n\n".join(filter(None, blocks))


def _escaped(paragraph: str) -> str:
    """Only what would format, so that the file also reads well unrendered."""
    is_table = _TABLE_RULE.search(paragraph)  # where a bar would end even a code span
    lone = {mark for mark in "*_~$" if not _could_format(mark, paragraph)}

    def escape(found: re.Match[str]) -> str:
        if found["span"]:
            return found[0].replace("|", r"\|") if is_table else found[0]
        if found["meant"] or found[0] in lone:
            return found[0]
        return f"{found[0][:-1]}\\{found[0][-1]}"

    return _SPAN_OR_MARKUP.sub(escape, _unmarked(paragraph))


def _could_format(mark: str, paragraph: str) -> bool:
    """It takes one that can open, and a later one that can close."""
    opening = re.search(rf"{re.escape(mark)}\S", paragraph)
    return bool(opening and re.search(rf"\S{re.escape(mark)}", paragraph[opening.start() :]))


def _unmarked(text: str) -> str:
    """So that no text can pass for the start or the end of an answer."""
    return re.sub(r"<!-- (?=/?keystone:)", "<!--  ", text)
