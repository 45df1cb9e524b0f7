"""Says in a phrase, which follows a name, why someone is a candidate."""

from keystone_graph.analysis.ranking.activity import MONTHS
from keystone_graph.analysis.ranking.ranking import Placing
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.results import Holding
from keystone_graph.base.text import count

SOLID_CHANGES = 3
STEADY_MONTHS = 3
NOTABLE_SHARE = 0.1


def is_solid(placing: Placing, here: Holding) -> bool:
    """Several changes in the module, which are steady or add up to a real part of it."""
    several = here.authored + here.reviewed >= SOLID_CHANGES and not here.minor
    return several and (placing.months >= STEADY_MONTHS or here.share >= NOTABLE_SHARE)


def reason_for(placing: Placing, here: Holding, there: Holding | None) -> str:
    """`there` is their holding of another module, if that counted for more than this one."""
    if there is None or is_solid(placing, here):
        return _here(placing, here)
    verb = f"holds {there.share:.0%} of" if there.share >= NOTABLE_SHARE else "worked on"
    repo, folder = split_module_id(there.module)
    place = there.module if folder else f"the top folder of {repo}"
    elsewhere = f"{verb} {place}{_relation(placing, there.module)}"
    if here.minor:
        return f"has not worked on its present code, but {elsewhere}"
    if not here.share:
        return f"has not worked here, but {elsewhere}"
    return f"{_changes(here)} here, and {elsewhere}"


def _here(placing: Placing, here: Holding) -> str:
    if here.minor:
        return "has worked here only on settings or files that are gone"
    if placing.months >= STEADY_MONTHS:
        often = "each" if placing.months == MONTHS else placing.months
        done = ", ".join(f"{verb} {n:,}" for verb, n in _counts(here))
        return f"worked here in {often} of the last {MONTHS} months ({done} in all)"
    when = "in" if here.authored + here.reviewed == 1 else "the last in"
    return f"{_changes(here)} here, {when} {here.last:%b %Y}"


def _relation(placing: Placing, other: str) -> str:
    if placing.tie == "co_changing":
        return ", which changes with it"
    nested = "/" in split_module_id(other)[1]
    return ", in the same folder" if placing.tie == "beside" and nested else ""


def _changes(held: Holding) -> str:
    """ "wrote 2 changes and reviewed 5"."""
    (verb, first), *rest = _counts(held)
    return " and ".join([f"{verb} {count(first, 'change')}", *(f"{v} {n:,}" for v, n in rest)])


def _counts(held: Holding) -> list[tuple[str, int]]:
    return [(verb, n) for verb, n in (("wrote", held.authored), ("reviewed", held.reviewed)) if n]
