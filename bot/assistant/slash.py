"""The slash grammar, derived from the catalog: words into a call, and a call into words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from bot.cards.press import DisplayOptions
from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.lookup import match_areas, match_people
from keystone_graph.analysis.scope import match_team
from keystone_graph.base.dates import parse_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.base.text import fold
from keystone_graph.tools.catalog.calls import BadCall, catalog
from keystone_graph.tools.catalog.declaration import Form, Outline, Slot, usage
from keystone_graph.tools.catalog.index import all_forms, outlines

MOST_SUBJECTS = 4
MOST_WORDS = 40
LONGEST_NAME = 4

PLAIN_QUOTES = str.maketrans("“”„‘’\xa0\u202f", '"""\'\'  ')
_TOKEN = re.compile(r'"([^"]+)"|(,|[^\s,]+)')
_FLAG = re.compile(r"\s(?:--|—|–)([a-z][\w-]*)(?:[ =](\"[^\"]*\"|(?!--|—|–)\S+))?$")
_LIST_FLAG = re.compile(r"\s(?:--|—|–)(to|without|areas)[ =]((?:(?!\s(?:--|—|–)).)+)$")
_ELEMENT = re.compile(r"\[([^\]]*)\]|(\S+)")
_SUBJECTS = (Slot.MODULE, Slot.TOPIC, Slot.EITHER)
_BETWEEN_PEOPLE = (",", "and", "&", "+")
# With one of these in it, what follows the command word is a sentence and no name.
_SENTENCE = re.compile(
    r"(?:^| )(?:if|for|of|we|us|our|is|are|was|were|has|have|had|do|does|did|would|will|should|can"
    r"|could|knows?|owns?|what|who|which|when|how|why|to|from|out|else|about|with|between|me|them"
    r"|in|on|that|it|this"
    r"|leaves?|left|quits?|goes|wrote|works?|worked|holds?|understands?|maintains?|reviews|built"
    r"|reviewed|touched|steps?|takes?|covers?|depends?|uses|bridges|might|needs?)(?: |$)"
)


@dataclass(frozen=True)
class Command:
    call: Call
    show: DisplayOptions


@dataclass(frozen=True)
class _Token:
    text: str
    quoted: bool
    start: int


def parse(text: str, context: Context) -> Command | None:
    """None if the text is no exact slash form, and so a question in plain words."""
    text = text.strip()
    word = re.split(r"\s", text, maxsplit=1)[0].lower().replace("what-if", "whatif")
    forms = [(tool, form) for tool, form in all_forms() if form.pattern.split()[0] == word]
    verbatim = any(_takes_text(tool, form, text) for tool, form in forms)
    if not forms or (text.endswith("?") and " " in text and not verbatim):
        return None
    flags: dict[str, object] = {}
    if verbatim and text.endswith(" --csv") and not any(tool.writes for tool, _ in forms):
        text, flags["csv"] = text.removesuffix(" --csv"), True
    while not verbatim and (flag := _LIST_FLAG.search(text) or _FLAG.search(text)):
        value: object = flag[2].strip('"') if flag[2] else True
        if flag.re is _LIST_FLAG:
            value = _SlotMatcher(text, context).names(_tokens_of(flag[2]))
        flags[flag[1].replace("-", "_")] = value
        text = text[: flag.start()].rstrip()
    tokens = _tokens_of(text)
    if len(tokens) > MOST_WORDS and not verbatim:
        return None

    reader = _SlotMatcher(text, context)
    readings = [
        (
            doubt,
            -len(form.pattern.partition("{")[0].partition("[")[0].split()),
            at,
            tool,
            {**form.implies, **args},
        )
        for at, (tool, form) in enumerate(forms)
        for elements in _variants(form)
        for doubt, args in reader.read(tool, elements[1:], tokens[1:])
    ]
    if not readings:
        if len(tokens) == 1:
            raise BadCall(
                f"Write it as: {' or '.join(f'/keystone {usage(*pair)}' for pair in forms)}"
            )
        return None
    *_, tool, args = min(readings, key=lambda reading: reading[:3])
    if "csv" in flags and (limit := catalog()[tool.name].args.model_fields.get("limit")):
        # A file has room for the whole list.
        args["limit"] = min((one.le for one in limit.metadata if hasattr(one, "le")), default=5000)
    return Command(Call(tool=tool.name, args=args | _arguments_among(flags)), _show(flags))


def _tokens_of(text: str) -> list[_Token]:
    return [
        _Token(found[1] or found[2], bool(found[1]), found.start())
        for found in _TOKEN.finditer(text.translate(PLAIN_QUOTES))
    ]


def may_open_dialog(text: str) -> bool:
    """By its fixed words alone, since there is no time to look names up."""
    words = text.lower().split()
    fitting = [
        (len(fixed), tool.opens_dialog)
        for tool, form in all_forms()
        for fixed in [[word for word in _variants(form)[0] if word[0] != "{"]]
        if words[:1] == fixed[:1] and set(fixed) <= set(words)
    ]
    return max(fitting, default=(0, False))[1]


def start_of_own_words(text: str) -> int | None:
    """Where the words begin that a form such as `answer` or `note` would keep."""
    return next((found.end() for opening in _openings() if (found := opening.match(text))), None)


@cache
def _openings() -> list[re.Pattern[str]]:
    openings = []
    for tool, form in all_forms():
        ends = [f"{{{name}}}" for name in _slots(form) if tool.slot(name) is Slot.TEXT]
        if tool.writes and ends:
            word, *rest, _ = next(variant for variant in _variants(form) if variant[-1] in ends)
            parts = (r"(?:<[^<>]*>|\S+)" if part[0] == "{" else rf".*?\b{part}" for part in rest)
            openings.append(re.compile(r"(?i)\s*" + r"\s+".join([word, *parts, ""])))
    return openings


def one_for_each(call: Call, context: Context) -> list[Call]:
    """`risk store and api` asks about both, though its tool takes one."""
    tool, reader = outlines()[call.tool], _SlotMatcher("", context)
    slots = {name: tool.slot(name) for name in call.args if name in tool.slots}
    subjects = [name for name, slot in slots.items() if slot in _SUBJECTS]
    if len(subjects) != 1 or tool.writes:
        return [call]
    name, slot = subjects[0], slots[subjects[0]]
    text = str(call.args[name])
    parts = list(dict.fromkeys(re.split(r",? and |, ?", text)))
    if reader.fits(slot, text) or not all(reader.fits(slot, part) for part in parts):
        return [call]
    if len(parts) > MOST_SUBJECTS:
        raise BadCall(f"Ask about {MOST_SUBJECTS} at a time, or fewer.")
    return [Call(tool=call.tool, args=call.args | {name: part}) for part in parts]


def _arguments_among(flags: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in flags.items() if name not in DisplayOptions.model_fields}


def format_command(call: Call, show: DisplayOptions | None = None) -> str:
    """The slash form that makes this call."""
    tool = outlines()[call.tool]
    options = [
        (
            elements,
            {
                name: value
                for name, value in call.args.items()
                if name not in form.implies and f"{{{name}}}" not in elements
            },
        )
        for form in tool.forms
        if all(
            call.args.get(name, tool.defaults.get(name)) == value
            for name, value in form.implies.items()
        )
        for elements in _variants(form)
        if all(element[1:-1] in call.args for element in elements if element[0] == "{")
    ]
    elements, rest = min(
        options,
        key=lambda option: len(option[1]),
        default=([tool.forms[0].pattern.split()[0]], call.args),
    )
    values = {
        f"{{{name}}}": str(value) if tool.slot(name) is Slot.TEXT else _format_value(value)
        for name, value in call.args.items()
    }
    words = [values.get(element, element) for element in elements]
    for name, value in (
        rest | (show or DisplayOptions()).model_dump(exclude_defaults=True)
    ).items():
        words.append(
            f"--{name.replace('_', '-')}" + ("" if value is True else f" {_format_value(value)}")
        )
    return " ".join(words)


def _show(flags: dict[str, object]) -> DisplayOptions:
    page = str(flags.get("page", 1))
    if not re.fullmatch(r"[1-9][0-9]{0,5}", page):
        raise BadCall("--page takes a number from 1 up.")
    return DisplayOptions(
        page=int(page), proof="proof" in flags, picture="picture" in flags, csv="csv" in flags
    )


def _format_value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_format_value, value))
    text = str(value)
    return f'"{text}"' if re.search(r"[\s,]", text) or _SENTENCE.search(text.lower()) else text


def _takes_text(tool: Outline, form: Form, text: str) -> bool:
    """Whether the rest of the line is free text. An optional one begins with its own word."""
    optional = re.search(r"\[(\w+) \{(\w+)\}\]$", form.pattern)
    if optional and tool.slot(optional[2]) is Slot.TEXT:
        return f" {optional[1]} " in text.lower()
    return any(tool.slot(name) is Slot.TEXT for name in _slots(form))


def _slots(form: Form) -> list[str]:
    return re.findall(r"\{(\w+)\}", form.pattern)


def _variants(form: Form) -> list[list[str]]:
    """The form with and without each of its optional parts."""
    variants: list[list[str]] = [[]]
    for optional, required in _ELEMENT.findall(form.pattern):
        longer = [[*variant, *(optional or required).split()] for variant in variants]
        variants = variants + longer if optional else longer
    return variants


def _between_commas(tokens: Sequence[_Token]) -> list[list[_Token]]:
    groups: list[list[_Token]] = [[]]
    for token in tokens:
        if token.text.lower() in _BETWEEN_PEOPLE and not token.quoted:
            groups.append([])
        else:
            groups[-1].append(token)
    return [group for group in groups if group]


class _SlotMatcher:
    """Tries every way to share words among a form's slots. Doubt counts what matched nothing."""

    def __init__(self, text: str, context: Context) -> None:
        self._text = text
        self._context = context
        self._is_person = cache(self._names_a_person)
        self._is_area = cache(lambda text: bool(match_areas(context.directory, text)))

    def read(
        self, tool: Outline, elements: Sequence[str], tokens: Sequence[_Token]
    ) -> Iterator[tuple[float, dict[str, object]]]:
        if not elements or not tokens:
            if not elements and not tokens:
                yield 0, {}
            return
        if elements[0][0] != "{":
            if tokens[0].text.lower() == elements[0] and not tokens[0].quoted:
                yield from self.read(tool, elements[1:], tokens[1:])
            return
        name = elements[0][1:-1]
        if tool.slot(name) is Slot.TEXT:
            yield 1, {name: self._text[tokens[0].start :]}
            return
        ends = range(1, min(len(tokens), MOST_WORDS) + 1) if len(elements) > 1 else [len(tokens)]
        for end in ends:
            rests = list(self.read(tool, elements[1:], tokens[end:]))
            if rests and (filled := self._fill(tool.slot(name), tokens[:end])):
                for doubt, args in rests:
                    yield filled[0] + doubt, {name: filled[1], **args}

    def _fill(self, slot: Slot, tokens: Sequence[_Token]) -> tuple[float, object] | None:
        if slot is Slot.PEOPLE:
            return self._people(tokens)
        text = " ".join(token.text for token in tokens).replace(" ,", ",")
        if slot is Slot.WORD:
            return (0.5, text) if len(tokens) == 1 else None
        if self.fits(slot, text):
            return 0, text
        if len(tokens) == 1 and tokens[0].quoted:
            return 1, text
        too_long = len(tokens) > (6 if slot is Slot.TOPIC else 3)
        if too_long or _SENTENCE.search(text.lower()):
            return None
        if slot is Slot.TEAM:  # it may be a new one, and the fewer words it takes the likelier
            return len(tokens) / 2, text
        return 0.5 if slot is Slot.TOPIC else 1 + len(tokens) / 10, text

    def fits(self, slot: Slot, text: str) -> bool:
        if slot in (Slot.REPO, Slot.TEAM) and match_team(self._context.snapshot, text):
            return True
        if slot in (Slot.REPO, Slot.TEAM):
            return slot is Slot.REPO and text.lower().rpartition("/")[2] in map(
                str.lower, self._context.directory.repos
            )
        if slot is Slot.DAY:
            try:
                return bool(parse_date(text, self._context.snapshot.today))
            except KeystoneError:
                return False
        return (slot in (Slot.PERSON, Slot.EITHER) and self._is_person(text)) or (
            slot is not Slot.PERSON and self._is_area(text)
        )

    def _names_a_person(self, text: str) -> bool:
        return text.lower() in SELF or bool(match_people(self._context.directory, text))

    def _people(self, tokens: Sequence[_Token]) -> tuple[float, list[str]] | None:
        """Takes the longest name each time. Words that do not all resolve are one unknown name."""
        doubt, people = 0.0, []
        for group in _between_commas(tokens):
            if names := self._split_names([token.text for token in group]):
                people += names
                doubt += len(names) / 100
            elif filled := self._fill(Slot.PERSON, group):
                people.append(str(filled[1]))
                doubt += filled[0]
            else:
                return None
        return (doubt, people) if people else None

    def names(self, tokens: Sequence[_Token]) -> list[str]:
        """Of people, teams or modules. The tool says which it does not know."""
        found = []
        for group in _between_commas(tokens[:MOST_WORDS]):
            words = [token.text for token in group]
            are_modules = all(map(self._is_area, words))
            found += self._split_names(words) or (words if are_modules else [" ".join(words)])
        return found

    def _split_names(self, words: list[str]) -> list[str] | None:
        names = []
        while words:
            ends = range(min(len(words), LONGEST_NAME), 0, -1)
            end = next((end for end in ends if self._is_person(" ".join(words[:end]))), None)
            if end is None:
                return None
            names.append(" ".join(words[:end]))
            words = words[end:]
        # "Ada Jones" must not become the one Ada and the one Jones.
        return None if any(map(self._is_only_a_surname, names[1:])) else names

    def _is_only_a_surname(self, text: str) -> bool:
        found = match_people(self._context.directory, text) if text.lower() not in SELF else []
        starts = (
            fold(name).startswith(fold(text).lstrip("@")) for one in found for name in one.known_as
        )
        return bool(found) and not any(starts)
