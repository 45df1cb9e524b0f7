"""What keeps an edited message from being answered in its old words, or acted on twice."""

import secrets
from contextlib import suppress

from bot.assistant.privacy import Run
from bot.slack.request import RETRY_SECONDS, SlackRequest
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.results import Call, Result
from keystone_graph.db.keys import FOREVER, Keys
from keystone_graph.tools.catalog.calls import catalog

_NO_CHANGE = ("unknown_entity", "not_in_graph")


def is_overtaken(keys: Keys, incoming: SlackRequest) -> bool:
    """Slack's retry can bring a message after its edit."""
    if not incoming.version:
        return False
    name = f"edited:{incoming.channel}:{incoming.message}"
    is_edited = incoming.version > float(incoming.message or 0)
    with suppress(DatabaseDown):
        return not _is_newest(keys, name, incoming.version, note=is_edited)
    return False


def _is_newest(keys: Keys, name: str, version: float, note: bool = True) -> bool:
    is_newest = float(keys.get(name) or 0) <= version
    if is_newest and note:
        keys.put(name, str(version), RETRY_SECONDS)
    return is_newest


def writing_once(run: Run, incoming: SlackRequest) -> Run:
    """Only one version of a message may change anything, however long after it is edited."""
    name, turn = f"wrote:{incoming.channel}:{incoming.message}", secrets.token_hex(8)

    def run_once(context: Context, call: Call) -> Result:
        tool, keys = catalog().get(call.tool), Keys(context.org.database)
        is_part = "message" in call.args  # of an answer, which an edit rightly replaces
        if not (incoming.message and tool and tool.writes) or is_part or keys.get(name) == turn:
            return run(context, call)
        if call.tool == "answer_question":
            id_ = str(call.args.get("question")).upper()
            if not _is_newest(keys, f"answered:{incoming.user}:{id_}", incoming.version):
                raise KeystoneError(f"You have answered {id_} since, so that answer stays.")
        if not keys.claim(name, turn, FOREVER):
            raise KeystoneError(
                "That message had made its change before you edited it, so the edit changes "
                "nothing. Send it as a new message. To take the first back: /keystone undo"
            )
        try:
            result = run(context, call)
        except DatabaseDown:  # nobody knows whether it was made
            raise
        except KeystoneError:
            keys.delete(name)
            raise
        if result.outcome in _NO_CHANGE:
            keys.delete(name)
        return result

    return run_once
