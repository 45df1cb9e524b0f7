"""Suggested prompts for Slack's agent view, from the asker's own organisation."""

import logging

from slack_sdk import WebClient

from bot.slack.client import SlackFailed, calling_slack
from bot.slack.dispatcher import AuthorizedRequest
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import NotSynced
from keystone_graph.base.text import shorten

LONGEST_TITLE = 60

log = logging.getLogger(__name__)


def suggest_prompts(no_retry_client: WebClient, authorized: AuthorizedRequest) -> None:
    """A workspace without the agent view refuses the call, and loses nothing."""
    try:
        prompts = [
            {"title": shorten(question, LONGEST_TITLE), "message": question}
            for question in questions_for(authorized.request.context)
        ]
        with calling_slack():
            dm = no_retry_client.conversations_open(users=authorized.incoming.user)["channel"]
            no_retry_client.assistant_threads_setSuggestedPrompts(
                channel_id=dm["id"], prompts=prompts
            )
    except (SlackFailed, NotSynced) as failure:
        log.debug("No prompts were suggested: %s", failure)


def questions_for(context: Context) -> list[str]:
    """Four at most, which is Slack's limit. None names a person, lest it read as a hint."""
    first = min(context.directory.modules.values(), key=lambda one: one.order, default=None)
    is_planner = context.viewer.is_planner
    return [
        "What is at risk today?",
        *([f"Who knows {first.id}?"] if first else []),
        "Who do we depend on most?" if is_planner else "Give me an overview",
        "How are our plans going?" if is_planner else "What changed since last month?",
    ]
