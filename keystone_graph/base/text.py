"""Makes outside text safe to store and show, and comparable."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

# Control characters, lone surrogates, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]"
)
# In a diff, "+@pytest.fixture" is no address.
_DOMAIN = re.compile(r"@(?<=[\w.+-]@)(?<!^[+-]@)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b", re.MULTILINE)
_URL_PASSWORD = re.compile(r"://[^/\s]+@")
# Of the same place in a URL: a password that is no placeholder, or a token in a name's place.
_URL_SECRET = re.compile(
    r"(?<=://)(?:(?P<user>[^/\s:@]*:)(?![$<{*])[^/\s]+|(?=[\w-]*\d)[\w-]{20,})(?=@(?!sha256:))"
)
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣]\ufe0e? ?", re.MULTILINE)
_FENCED = re.compile(r"(?<!`)(`{3,}+)(.+?)\1", re.DOTALL)
# How each kind of token begins, and what follows.
_TOKENS = {
    "xox": r"[a-z]-[\w-]{8,}",
    **dict.fromkeys(("xapp-", "sk-ant-", "github_pat_", "glpat-"), r"[\w-]{8,}"),
    **dict.fromkeys((f"gh{kind}_" for kind in "pousr"), r"[\w-]{8,}"),
    "AKIA": r"[0-9A-Z]{16}\b",
    **dict.fromkeys(("ATATT", "ntn_", "lin_api_"), r"[\w=-]{20,}"),
}
# With the boundary after its beginning, a search skips to the letters that can be a token's first.
_TOKEN = re.compile("|".join(rf"{start}(?<!\w{start}){rest}" for start, rest in _TOKENS.items()))
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #([0-9]{1,9})\b", re.I)


def issues_closed_by(text: str) -> list[int]:
    return list(dict.fromkeys(map(int, _CLOSES.findall(text))))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def without_addresses(text: str) -> str:
    """Cuts each email address down to the part before its @."""
    return _DOMAIN.sub("", text)


def without_secrets(text: str) -> str:
    """Redacts the credentials in URLs and tokens of well-known shapes."""
    return _TOKEN.sub("[secret]", _URL_PASSWORD.sub("://", text))


def as_kept(text: str) -> str:
    """A person's own words. Only a secret is taken out, and its place is marked."""
    return _TOKEN.sub("[secret]", _URL_SECRET.sub(r"\g<user>[secret]", printable(text)))


def code_of(text: str) -> str:
    """Stands for what was shown, so that a late click acts on nothing else."""
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def with_dashes(text: str) -> str:
    """Slack's bullets as those of a Markdown list."""
    return _BULLET.sub(r"\1- ", text)


def fenced(code: str) -> str:
    """As a block of code that nothing in it can end."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
    return f"{fence}\n{code.strip(chr(10))}\n{fence}"


def prose_and_code(text: str) -> list[str]:
    """Its pieces, of which every second is a block of code."""
    pieces = _FENCED.split(text)
    del pieces[1::3]
    return pieces


def sanitize(text: str) -> str:
    """Text from a repository, fit for the graph, a card or a model."""
    return without_addresses(without_secrets(printable(text)))


def fold(text: str) -> str:
    """The form in which names are compared: no case, accents or stray spaces."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text)
        text = "".join(char for char in decomposed if not unicodedata.combining(char))
    return " ".join(text.casefold().split())


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(words: Sequence[str], most: int = 3) -> str:
    """ "A, B and C", or "A, B, C and 4 more"."""
    shown = list(words) if len(words) <= most else [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def handles_for(name: str) -> set[str]:
    """The logins that people commonly make of a full name."""
    words = re.findall(r"[a-z0-9]+", fold(name))
    if len(words) < 2:
        return set()
    initials = "".join(word[0] for word in words[:-1])
    return {"".join(words), words[0] + words[-1], words[0][0] + words[-1], initials + words[-1]}


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


# Wider than what is redacted: a person who is told can reword, and a repository cannot.
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY|://[^/\s:@]*:(?![$<{*])[^/\s@]+@(?!sha256:)"
    r"|hooks\.slack\.com/\w+/[\w/]{20,}|\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.|\bASIA[0-9A-Z]{16}\b"
    r"|\b(?:AIza|ya29\.|SG\.|hvs\.|pypi-|dop_v1_|(?:npm|hf|whsec|[sr]k_live|[sr]k_test)_|sk-)"
    r"(?=[\w.-]{0,80}[A-Z0-9])[\w.-]{20,}"
)
# A whole key, or lines of one, as where a diff begins in its middle.
# Such a line has a digit, and a long path seldom does.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*|\Z)"
    r"|(?=[A-Za-z+/]{0,63}\d)[A-Za-z0-9+/]{64,}",
    re.DOTALL,
)
_LABELLED = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|signing)[ _-]?key|bearer)"
    r"[\"'`*]{0,2}(?:\s{0,3}[:=]\s{0,3}| is | )[\"'`]?(?P<value>[^\s\"'`,;]{8,})",
    re.IGNORECASE,
)
# A variable, a call, a path, a link, a PR or a placeholder says where a secret is, not what.
_REFERENCE = re.compile(
    r"[$<{~/]|\w+://|[A-Z0-9]+(?:_[A-Z0-9]+)+\W*$|[\w.]+[(\[#]|[a-z0-9]+(?:[-_./][a-z]+\d{0,3})+\W*$"
)


def holds_secret(text: str) -> bool:
    """A token or key of a known shape, or a value with letters and digits that is called one."""
    values = (found["value"] for found in _LABELLED.finditer(text))
    return bool(_TOKEN.search(text) or _SECRET.search(text)) or any(
        re.search(r"\d", one) and re.search("[A-Za-z]", one) and not _REFERENCE.match(one)
        for one in values
    )


def redacted(text: str) -> str:
    """Code or prose for a model. A line that may hold a secret goes whole, and keeps its place."""
    text = _PRIVATE_KEY.sub(lambda key: "[secret]" + "\n" * key[0].count("\n"), sanitize(text))
    return "\n".join("[secret]" if holds_secret(line) else line for line in text.split("\n"))
