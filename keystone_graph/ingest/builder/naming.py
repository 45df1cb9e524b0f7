"""What someone is called, once it is known which signatures are theirs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from keystone_graph.base.names import first_and_last, name_key, plain_name
from keystone_graph.base.text import fold, sanitize
from keystone_graph.ingest.builder.bots import is_coding_agent
from keystone_graph.ingest.git.message import Signature

MAX_NAME = 80


@dataclass(eq=False)
class Identity:
    id: str
    name: str
    login: str | None
    bot: bool
    names: list[str]  # every login and name, for looking them up
    addresses: list[str]  # for matching only
    agent: bool = False  # a bot that writes code
    logins: dict[str, str] = field(default_factory=dict)  # by forge, unless all are GitHub's


def name_bot(signature: Signature) -> Identity:
    name = sanitize(signature.login or signature.name)[:MAX_NAME]
    return Identity("", name, None, True, [], [], is_coding_agent(signature))


def name_person(
    signatures: Sequence[Signature],
    uses: Mapping[Signature, float],
    login_of: Mapping[Signature, str],
    addresses_of: Mapping[Signature, Iterable[str]],
    chosen: str,
) -> Identity:
    """`chosen` is what the settings call them, if anything."""
    names = defaultdict[str, float](float)
    logins = defaultdict[str, float](float)
    for one in sorted(signatures):
        written = " ".join(sanitize(one.name or one.email.partition("@")[0]).split())
        names[written[:MAX_NAME]] += uses[one]
        logins[sanitize(login_of[one])[:MAX_NAME]] += uses[one] + 1000 * bool(one.login)
    names.pop("", None)
    logins.pop("", None)
    former = [sanitize(word) for one in signatures for word in one.formerly if "@" not in word]
    chosen = sanitize(chosen)
    ranked = sorted(logins, key=lambda one: (fold(one) == fold(chosen), logins[one]), reverse=True)
    held = {(one.forge, sanitize(login_of[one])[:MAX_NAME]) for one in signatures}
    by_forge = {forge: it for one in ranked[::-1] for forge, it in sorted(held) if it == one}
    # GitHub's stays their id when a second forge is added.
    login = by_forge.get("") or next(iter(ranked), None)
    name = _best_name(names, chosen) if names else login or "Unknown"
    return Identity(
        id=login or chosen or name,
        name=plain_name(name),
        login=login,
        bot=False,
        names=sorted({*names, *map(plain_name, names), *logins, chosen, *former} - {""}),
        addresses=sorted({address for one in signatures for address in addresses_of[one]}),
        logins=by_forge if any(by_forge) else {},
    )


def _best_name(uses: Mapping[str, float], chosen: str) -> str:
    """The full name that is most in use, in its plainest form among those written."""
    in_any_form = defaultdict[str, float](float)
    for name, use in uses.items():
        in_any_form[first_and_last(name_key(name))] += use

    def rank(name: str) -> tuple[float, ...]:
        plain = plain_name(name)
        has_case = not (plain.islower() or plain.isupper())
        use = in_any_form[first_and_last(name_key(name))]
        return (
            bool(name_key(name)),
            " " in plain,
            name == chosen,
            has_case,
            use,
            name == plain,
            uses[name],
        )

    return max(uses, key=rank)
