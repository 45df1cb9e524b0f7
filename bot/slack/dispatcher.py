"""Deduplicates, authorizes and rate-limits every Slack request, and reports its errors."""

import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from bot import telemetry
from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.assistant import Request
from bot.cards.home import build_home_notice
from bot.cards.render import notice
from bot.slack.access import SHARED_OUTSIDE, AccessControl, Authorization
from bot.slack.client import SlackFailed
from bot.slack.counter import SharedCounter
from bot.slack.edits import is_overtaken
from bot.slack.interview import question_message_of
from bot.slack.people import UserMatcher
from bot.slack.pins import Pins
from bot.slack.replies import Replies
from bot.slack.request import RETRY_SECONDS, SlackRequest
from bot.slack.sending import publish_home
from bot.slack.workspace import Workspace
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller
from keystone_graph.base.errors import DatabaseDown, KeystoneError, Refused
from keystone_graph.base.text import count, without_secrets
from keystone_graph.db.keys import Keys

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AuthorizedRequest:
    """Only the dispatcher makes one, and a handler can reach a graph through nothing else."""

    incoming: SlackRequest
    authorization: Authorization
    request: Request


class RateLimited(Refused):
    pass


class Unheard(Exception):
    """Slack took neither a reply nor word of the failure, but may later."""


class Dispatcher:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self.replies = Replies(workspace)
        self._keystone = keystone
        self._workspace = workspace
        self.access = AccessControl(keystone, workspace)
        self._people = UserMatcher(keystone, workspace)
        self._pins = Pins(keystone, workspace)
        self._deliveries = SharedCounter(keystone, "seen", RETRY_SECONDS)
        self._questions = SharedCounter(keystone, "asked", 60)

    def dispatch(
        self, incoming: SlackRequest, handle: Callable[[AuthorizedRequest], T]
    ) -> T | None:
        """None if it came before, was refused or failed. Raises only `Unheard`."""
        authorization, org, field = None, None, None
        try:
            with telemetry.span(f"slack.{incoming.kind}", channel=incoming.channel):
                if incoming.key and self._deliveries.add(incoming.key) > 1:
                    return None
                if is_overtaken(Keys(self._keystone.database), incoming):
                    return None
                if incoming.deleted and not incoming.thread:  # it only keeps a retry out
                    return None
                incoming = self._as_in_own_dm(incoming)
                authorization = self._authorize(incoming)
                org = self._org_for(incoming, authorization)
                self._count_question(incoming, org)
                return handle(
                    AuthorizedRequest(
                        incoming, authorization, self._request(incoming, authorization, org)
                    )
                )
        except Unheard:
            raise
        except RateLimited as error:
            outcome, text = "limited", str(error)
        except Refused as error:
            outcome, text = "refused", str(error)
        except (DatabaseDown, SlackFailed) as error:
            log.warning("A %s could not be answered: %s", incoming.kind, error)
            outcome, text = "failed", str(error)
        except KeystoneError as error:
            outcome, text, field = "bad_request", str(error), error.field
        except Exception:
            reference = secrets.token_hex(4)
            log.exception("A %s failed", incoming.kind, extra={"reference": reference})
            outcome = f"error {reference}"
            text = f"Something went wrong. Give whoever runs Keystone this reference: {reference}"
        audit.record(
            self._keystone,
            actor=incoming.user,
            action=incoming.kind,
            org=org,
            channel=incoming.channel,
            outcome=outcome,
        )
        if not incoming.modal.refuse(without_secrets(text), field):
            self._report_error(incoming, without_secrets(text), authorization)
        return None

    def _as_in_own_dm(self, incoming: SlackRequest) -> SlackRequest:
        """In a DM that the bot is not in, such as one with oneself, only the asker sees a reply."""
        channel = incoming.channel
        if not (incoming.response_url and channel and self.access.is_unseen_dm(channel)):
            return incoming
        self.access.authorize(incoming.user, None, incoming.org)
        return replace(incoming, channel=self._workspace.dm_with(incoming.user), unseen_dm=True)

    def _authorize(self, incoming: SlackRequest) -> Authorization:
        if incoming.shared_outside:
            raise Refused(SHARED_OUTSIDE)
        authorization = self.access.authorize(incoming.user, incoming.channel, incoming.org)
        picked = incoming.action.get("selected_conversation")
        if incoming.kind == "submission" and incoming.press:
            picked = incoming.press.calls[0].args.get("channel")
        if picked and incoming.org:
            self.access.authorize_channel(incoming.user, picked, incoming.org)
        return authorization

    def _org_for(self, incoming: SlackRequest, authorization: Authorization) -> str:
        """Where several are open, the one last looked at on Home holds in DMs too."""
        if len(authorization.orgs) == 1:
            return authorization.orgs[0]
        for org in authorization.orgs:  # a reply to a question is for whichever asked it
            if question_message_of(self._keystone.org(org), incoming):
                return org
        keys, name = Keys(self._keystone.database), f"chosen-org:{incoming.user}"
        if incoming.kind == "home" and incoming.org:
            with suppress(DatabaseDown):
                keys.put(name, incoming.org)
        chosen = incoming.org or keys.get(name)
        return chosen if chosen in authorization.orgs else authorization.orgs[0]

    def _count_question(self, incoming: SlackRequest, org: str) -> None:
        limit = self._keystone.config.limits.questions_per_minute
        only_looking = incoming.kind in ("search", "refill") or (
            incoming.kind == "home" and not incoming.home
        )
        opening = question_message_of(self._keystone.org(org), incoming)
        is_a_reply = opening and (opening.kind != "answer" or not incoming.key)
        if not (only_looking or is_a_reply) and self._questions.add(incoming.user) > limit:
            raise RateLimited(
                f"That is over {count(limit, 'question')} in a minute. Wait a moment."
            )

    def _request(
        self, incoming: SlackRequest, authorization: Authorization, org_name: str
    ) -> Request:
        org, user = self._keystone.org(org_name), authorization.user
        person_of = partial(self._people.person_of, org)
        in_the_open = incoming.kind == "mention" and not authorization.alone
        caller = Caller(user.id, authorization.role, person_of(user.id), user.timezone)
        context = Context(
            org,
            Viewer(caller, Audience.CHANNEL if in_the_open else Audience.PRIVATE, incoming.channel),
            written_sources=self._pins.sources_for(org_name),
            workplace=self._people.workplace,
        )
        # Outside a thread, what one person asks in one place is a conversation of their own.
        thread = incoming.thread or (incoming.message if in_the_open else user.id)
        return Request(
            context,
            thread=f"{incoming.channel}:{thread}" if incoming.channel else None,
            offer_share=not authorization.alone,
            person_of=person_of,
        )

    def _report_error(
        self, incoming: SlackRequest, text: str, authorization: Authorization | None
    ) -> None:
        try:
            if incoming.kind == "search" or incoming.messages_tab:
                return
            if authorization and authorization.alone and incoming.kind != "home":
                self.replies.by_dm(incoming, notice(text))
            elif authorization and incoming.channel:
                self.replies.privately(incoming, notice(text))
            elif incoming.channel:
                self.replies.ephemeral(incoming, notice(text))
            else:
                publish_home(self._workspace.client, incoming.user, build_home_notice(text))
        except SlackFailed as failure:
            log.warning("%s could not be told of a failure: %s", incoming.user, failure)
            if not failure.lasting:
                raise Unheard from None
