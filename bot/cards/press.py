"""What a button or a picker carries: tool calls, and how to show their results."""

import json
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call, Model

ACTION_PREFIX = "press:"
MENU_PREFIX = f"{ACTION_PREFIX}menu:"  # and the organisation, for which an option has no room


class DisplayOptions(Model):
    page: int = Field(1, ge=1)
    proof: bool = False
    picture: bool = False
    csv: bool = False


class Press(Model):
    """Anyone can press a button, so its calls are checked against whoever does."""

    org: str
    calls: list[Call] = Field(min_length=1, max_length=8)
    show: DisplayOptions = Field(default_factory=DisplayOptions)
    share: bool = False
    fill: str | None = None
    """For a picker: the argument of the first call that its choice fills."""

    quote: str | None = None
    """The presser's own message, whose words fill the first call's `text`."""
    asks_first: bool = False
    """For a menu, whose options Slack cannot have confirmed one by one."""

    def packed(self, *, with_org: bool = True) -> str:
        return self.model_dump_json(exclude_defaults=True, exclude=None if with_org else {"org"})

    @classmethod
    def from_action(cls, action: Mapping[str, Any]) -> Self:
        """A picker has no value of its own, so its press rides in its action id."""
        action_id, chosen = action["action_id"], (action.get("selected_option") or {}).get("value")
        try:
            if action_id.startswith(MENU_PREFIX):
                org = action_id.removeprefix(MENU_PREFIX)
                return cls.model_validate({"org": org, **json.loads(chosen or "")})
            press = cls.model_validate_json(
                action.get("value") or action_id.removeprefix(ACTION_PREFIX)
            )
        except (ValueError, TypeError):
            raise KeystoneError("That button no longer works. Ask the question again.") from None
        if press.fill:
            picked = action.get("selected_conversation") or action.get("selected_user")
            press.calls[0].args[press.fill] = chosen or picked
        return press
