"""Keeps outside text from acting as Markdown on a forge."""

import re

from keystone_graph.base.text import printable

# A forge finds mentions, references and addresses after it has undone backslash escapes. Only a
# character in between stops it; the word joiner has no width.
_JOINER = "\u2060"
_AUTOLINK = re.compile(
    r"[@#](?=\S)|[!%&$~](?=[\w\"])|:(?=[\w/+-])|\bgh(?=-\d)|www(?=\.)|[0-9a-f]{6}(?=[0-9a-f])",
    re.IGNORECASE,
)
# On GitLab, a line that begins with a slash is a command.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#!]|^[-+=:/]|(?<=\d)[.)](?= |$)")


def plain(text: str) -> str:
    """The text on one line, with no markup, mention, link, or issue that it could close."""
    line = " ".join(printable(text.replace("\r", " ")).split())
    return _MARKUP.sub(r"\\\g<0>", _AUTOLINK.sub(rf"\g<0>{_JOINER}", line))
