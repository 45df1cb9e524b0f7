"""Calendar days, which are UTC throughout, and the ways in which people write them."""

import re
from datetime import UTC, date, datetime, time, timedelta

from keystone_graph.base.errors import KeystoneError

RECENT_DAYS = 60

NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_SPAN = re.compile(
    rf"(?:the )?(?:(?P<side>in|next|last|past) )?"
    rf"(?:(?P<count>\d{{1,4}}|an?|{'|'.join(NUMBER_WORDS)}) ?)?"
    r"(?P<unit>day|week|fortnight|month|quarter|year)s?(?P<ago> ago)?"
)
_IN_MONTH = re.compile(
    rf"(?:the )?(?:(?P<end>end) of |(?P<before>\d\d?)(?:st|nd|rd|th)?(?: of)? )?"
    rf"(?P<month>{MONTH})\.?"
    r"(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?,?(?: (?P<year>\d{4}))?"
)
_PART = re.compile(
    rf"(?:the )?(?:(?P<part>start|beginning|early|mid|middle|late|end)(?: of |[ -]))?"
    rf"(?:(?P<month>{MONTH})|q(?P<quarter>[1-4]))(?: (?P<year>\d{{4}}))?"
)
_RANGE = re.compile(
    rf"(?:(?P<first>{MONTH}) )?(?:the )?(?P<start>\d\d?)(?:st|nd|rd|th)?"
    r" ?(?:[-–—]|to|until|till|through|and) ?(?:the )?(?P<end>\d\d?)(?:st|nd|rd|th)?"
    rf"(?(first)| (?:of )?(?P<last>{MONTH}))(?P<year> \d{{4}})?"
)
_ISO = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)")
_NEAR_DAYS = {"yesterday": -1, "today": 0, "now": 0, "tomorrow": 1}
_WEEKDAY = re.compile(rf"(?:(?P<side>next|last|this) )?(?P<day>{'|'.join(_WEEKDAYS)})")
_PERIOD = re.compile(
    r"(?:(?:the )?(?P<end>end) of (?:the |this |(?P<next>next) )?|this )"
    r"(?P<unit>week|month|quarter|year)"
)
# In a sentence these are seldom meant as a date.
_VAGUE = re.compile(r"today|now|the .*|(?:in )?(?:day|week|fortnight|month|quarter|year)s?")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_NUMERIC = re.compile(r"\d\d?[/.-]\d\d?(?:[/.-]\d{2,4})?")
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905


def day_of(moment: float) -> date:
    return datetime.fromtimestamp(moment, UTC).date()


def earliest_day_at(moment: float) -> date:
    """The date in the last time zone. Every day before it has ended everywhere."""
    return day_of(moment - 12 * 3600)


def start_of(day: date) -> int:
    return int(datetime.combine(day, time.min, UTC).timestamp())


def end_of(day: date) -> int:
    return int(datetime.combine(day, time.max, UTC).replace(microsecond=0).timestamp())


def format_date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def format_weekday(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def parse_date(text: str, today: date, *, past: bool = False) -> date:
    """Reads "2027-03-31", "31 March", "in six weeks", "friday". `past` says which way to look."""
    words = re.sub(r"^(?:by|on|until|till|since|from) ", "", " ".join(text.lower().split()))
    if _NUMERIC.fullmatch(words):
        raise KeystoneError(f"{text} could be day first or month first. Write it as YYYY-MM-DD.")
    try:
        if day := _read(words.rstrip(".,"), today, -1 if past else 1):
            return day
    except (ValueError, OverflowError):
        pass
    raise KeystoneError(
        f"Cannot read “{text[:60]}” as a date. Write 2027-03-31, 31 March or in six weeks."
    )


def parse_first_day(text: str, today: date) -> date:
    """Leave is often entered a little after it began, and that is not next year's."""
    past = parse_date(text, today, past=True)
    is_dated = any(char.isdigit() for char in text) and not re.search("day|week|month", text)
    return past if is_dated and (today - past).days <= RECENT_DAYS else parse_date(text, today)


def is_date_phrase(words: str) -> bool:
    """Whether some lower-case words within a sentence give a date, even an impossible one."""
    forms = (_ISO, _WEEKDAY, _PERIOD, _SPAN, _IN_MONTH, _PART)
    fits = words in _NEAR_DAYS or any(form.fullmatch(words) for form in forms)
    return bool(
        (fits and not _VAGUE.fullmatch(words)) or ("/" in words and _NUMERIC.fullmatch(words))
    )


def split_range(words: str) -> tuple[str, str] | None:
    """The two ends of "july 6-10" or "6 to 10 july", each with its month."""
    if not (found := _RANGE.fullmatch(words)):
        return None
    month = f"{found['first'] or found['last']}{found['year'] or ''}"
    return f"{found['start']} {month}", f"{found['end']} {month}"


def period_of(words: str, today: date) -> tuple[date, date] | None:
    """The first and last day of "next week", "next month", "august" or "q3"."""
    if words == "next week":
        monday = today + timedelta(7 - today.weekday())
        return monday, monday + timedelta(4)
    if words == "next month":
        last = parse_date("end of next month", today)
        return last.replace(day=1), last
    if (found := _PART.fullmatch(words)) and not found["part"]:
        last = parse_date(words, today)
        return max(today, date(last.year, last.month - 2 * bool(found["quarter"]), 1)), last
    return None


def is_a_length(words: str) -> bool:
    """Such as "two weeks", which does not say from when."""
    span = _SPAN.fullmatch(words)
    return bool(span and not (span["side"] or span["ago"]))


def is_vague(words: str) -> bool:
    """Whether a date phrase names a stretch of time, so that any one day is a guess."""
    part, span = _PART.fullmatch(words), _SPAN.fullmatch(words)
    return bool((part and part["part"] != "end") or (span and not span["count"])) or (
        words.startswith(("this ", "next "))
    )


def _read(words: str, today: date, way: int) -> date | None:
    from dateutil.relativedelta import relativedelta

    if numbers := _ISO.fullmatch(words):
        return date(*map(int, numbers.groups()))
    if words in _NEAR_DAYS:
        return today + timedelta(_NEAR_DAYS[words])
    if weekday := _WEEKDAY.fullmatch(words):
        way = -1 if weekday["side"] == "last" else way
        ahead = _WEEKDAYS.index(weekday["day"]) - today.weekday()
        return today + timedelta(way * (way * ahead % 7 or 7))
    if period := _PERIOD.fullmatch(words):
        months = _MONTHS_IN.get(period["unit"], 0)
        if months:
            first = date(today.year, (today.month - 1) // months * months + 1, 1)
        else:
            first = today - timedelta(today.weekday())
        if way < 0 and not period["end"]:
            return first
        periods = 2 if period["next"] else 1
        last = first + relativedelta(months=months, weeks=int(not months)) * periods - timedelta(1)
        return last if months else max(today, last - timedelta(2))  # a week of work ends on Friday
    if span := _SPAN.fullmatch(words):
        said = span["count"] or "one"
        count = (
            int(said) if said.isdigit() else NUMBER_WORDS.index(said) if said in NUMBER_WORDS else 1
        )
        if span["ago"] or span["side"] in ("last", "past"):
            way = -1
        days = {"day": 1, "week": 7, "fortnight": 14}.get(span["unit"], 0)
        months = _MONTHS_IN.get(span["unit"], 0)
        return today + relativedelta(days=days, months=months) * (count * way)
    if found := _IN_MONTH.fullmatch(words):
        month = _MONTH_NAMES.index(found["month"][:3]) + 1
        number = found["before"] or found["after"]

        def in_year(year: int) -> date:
            if number:
                return date(year, month, int(number))
            return date(year, month, 1) + relativedelta(day=31 if found["end"] or way > 0 else 1)

        if found["year"]:
            return in_year(int(found["year"]))
        this_year = in_year(today.year)
        return this_year if (this_year - today).days * way >= 0 else in_year(today.year + way)
    if part := _PART.fullmatch(words):
        return _read(_day_in_part(part, way), today, way)
    return None


def _day_in_part(found: re.Match[str], way: int) -> str:
    """ "mid july" as "15 jul", and "q3" as its first or last day."""
    part = found["part"] or ("end" if way > 0 else "start")
    third = 0 if part in ("start", "beginning", "early") else 1 if part.startswith("mid") else 2
    month = found["month"] or _MONTH_NAMES[3 * int(found["quarter"]) - 3 + third]
    return f"{('1', '15', 'end of')[third]} {month} {found['year'] or ''}".strip()


def moment(timestamp: str) -> int:
    """Epoch seconds, from the ISO 8601 that services send."""
    return int(datetime.fromisoformat(timestamp).timestamp())
