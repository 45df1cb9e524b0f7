"""Rewrites other markups as Markdown, line for line, so that one parser reads them all."""

import re
from typing import Literal

from keystone_graph.base.text import with_dashes

Format = Literal["markdown", "rst", "plain", "slack"]

_FRONT_MATTER = re.compile(r"\A---\n(?=\w+:).{0,2000}?\n---\n", re.DOTALL)
_SLACK_LINK = re.compile(r"<([^<>|\s]{1,500})(?:\|([^<>\n]{1,500}))?>")
_SLACK_CODE = re.compile(r"```([^`]+)```")
_RST_RULE = re.compile(r"""([=\-~^"'`#*+])\1{2,} *""")
_RST_DIRECTIVE = re.compile(r" *\.\. +([\w:-]+):: *(.*)")
_RST_LINK = re.compile(r"(?::[\w:]{1,30}:)?`([^`<>\n]{1,200}) <[^<>`\n]{1,300}>`_{0,2}")
_RST_ROLE = re.compile(r":[\w:]{1,30}:`[~.]*|`_{1,2}(?!\w)")
_RST_CODE = {"code", "code-block", "sourcecode"}
_RST_PROSE = {"note", "warning", "important", "caution", "attention", "danger", "tip", "tab"}


def as_markdown(text: str, format: Format) -> str:
    if format == "markdown":
        return _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    if format == "rst":
        return _from_rst(text)
    text = with_dashes(text)
    if format == "slack":
        return _SLACK_CODE.sub(_code_spans, _SLACK_LINK.sub(_slack_label, text))
    return text


def _code_spans(block: re.Match[str]) -> str:
    """Slack's fences share their lines with the code, so each line becomes a span instead."""
    code, joins = re.subn(r"\\\n *", "", block[1])
    return "\n".join(line.strip() and f"`{line}`" for line in code.split("\n")) + "\n" * joins


def _slack_label(link: re.Match[str]) -> str:
    target, label = link.groups()
    if target[0] == "#":
        return f"#{label}" if label else "a channel"
    return label or {"@": "someone", "!": "everyone"}.get(target[0], target)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _from_rst(text: str) -> str:
    lines = text.expandtabs(4).split("\n")
    at = 0
    while at < len(lines):
        line = lines[at]
        directive = _RST_DIRECTIVE.match(line)
        name, argument = directive.groups() if directive else ("", "")
        margin = " " * _indent(line)
        if name in _RST_PROSE:
            lines[at] = margin + ("" if name == "tab" else argument)
            _outdent(lines, at + 1, _block_end(lines, at), margin)
        elif line.lstrip().startswith(".."):
            end = _block_end(lines, at)
            if name in _RST_CODE:
                _fence(lines, at, end, margin, argument)
            else:
                lines[at:end] = [""] * (end - at)
            at = end - 1
        elif _RST_RULE.fullmatch(line):
            lines[at] = "---" if at and lines[at - 1].strip() else ""
        else:
            if "`" in line:
                line = _RST_ROLE.sub("`", _RST_LINK.sub(r"\1", line)).replace("``", "`")
            lines[at] = line.replace("#", "1", line.lstrip(" ").startswith("#. "))
            if line.rstrip().endswith("::"):
                lines[at] = lines[at].rstrip()[:-1]
                item = re.match(r" *(?:[-*]|[\d#]+\.) +", line)
                margin = " " * item.end() if item else margin
                if (end := _block_end(lines, at, len(margin))) > at + 2:
                    _fence(lines, at + 1, end, margin, "")
                    at = end - 1
        at += 1
    return "\n".join(lines)


def _block_end(lines: list[str], opener: int, depth: int | None = None) -> int:
    """Where the lines indented under `opener` end, blank ones after them included."""
    depth = _indent(lines[opener]) if depth is None else depth
    end = opener + 1
    while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > depth):
        end += 1
    return end


def _outdent(lines: list[str], start: int, end: int, margin: str) -> None:
    depth = min((_indent(line) for line in lines[start:end] if line.strip()), default=0)
    lines[start:end] = [margin + line[depth:] for line in lines[start:end]]


def _fence(lines: list[str], start: int, end: int, margin: str, language: str) -> None:
    """Turns the first line of a block, and the blank one that ends it, into a fence."""
    _outdent(lines, start + 1, end, margin)
    for at in range(start + 1, end):
        if re.match(r" *:[\w-]+:( |$)", lines[at]):
            lines[at] = ""
    lines[start] = f"{margin}~~~~{language}"
    if end - 1 > start and (end < len(lines) or not lines[end - 1].strip()):
        lines[end - 1] = f"{margin}~~~~"
