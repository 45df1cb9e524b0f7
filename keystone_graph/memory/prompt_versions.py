"""An organisation's versions of the agent's prompt. Version 0 is the one that Keystone ships."""

from keystone_graph.base.results import Model
from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Table


class PromptVersion(Model):
    number: int = 0
    guidance: str = ""
    """Follows the shipped prompt, so that its rules, and a later release's, stay in force."""
    score: str = ""
    """Why it was adopted."""
    at: int = 0
    rolled_back: bool = False


PROMPT_VERSIONS = Table("PromptVersion", PromptVersion)


def prompt_versions(org: Org) -> list[PromptVersion]:
    return [
        PromptVersion(),
        *sorted(org.store.all(PROMPT_VERSIONS), key=lambda version: version.number),
    ]


def version_in_force(org: Org) -> PromptVersion:
    return [one for one in prompt_versions(org) if not one.rolled_back][-1]


def add_version(org: Org, guidance: str, score: str = "") -> PromptVersion:
    (number,) = org.store.next_numbers("prompts")
    version = PromptVersion(number=number, guidance=guidance, score=score, at=int(org.clock()))
    org.store.put(PROMPT_VERSIONS, version)
    return version


def roll_back(org: Org) -> PromptVersion | None:
    """The version that was in force, unless that was the shipped one."""
    number, out_of_use = version_in_force(org).number, {"rolled_back": True}
    return org.store.update(
        PROMPT_VERSIONS, number, lambda version: version.model_copy(update=out_of_use)
    )
