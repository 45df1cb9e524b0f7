"""The story. Every card in it is Keystone's real answer to the words shown above it."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta

from bot.assistant.assistant import Assistant, Reply, Request
from bot.cards.card import Block, Message
from bot.cli.console import new_console
from bot.cli.demo_setup import DemoSetup
from bot.cli.terminal import print_message
from keystone_graph.access.viewer import TERMINAL, Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.dates import day_of, format_date, start_of
from keystone_graph.base.settings import DAY, Source
from keystone_graph.base.text import count
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.sample_data.generate import generate
from keystone_graph.sample_data.later_weeks import write_later_weeks
from keystone_graph.tools.overview import Overview

WEEKS_LATER = 6
PLAN_WEEKS = 12
MADE_UP_ANSWER = (
    "Lock the account before its entries, and two accounts in the order of their ids. "
    "To see the race, replay a refund and a payout for one account at the same time."
)

MADE_UP_DUTY = "Renew the signing key for payouts each March"
MADE_UP_TASK = "Take over the calls with the card processor"
_LINK = re.compile(r"<https?://[^|>]*\|([^>]*)>")


class Story:
    def __init__(self, stage: DemoSetup) -> None:
        self._stage = stage
        self._assistant = Assistant(stage.keystone)
        self._console = new_console()

    def tell(self) -> None:
        stage, org = self._stage, self._stage.org
        self._console.print("Keystone demo", style="bold")
        self._narrate(
            "Larkspur, its people and its history are made up. The answers are not: Keystone "
            "works them out now, from real git repositories, with no account, key or network."
        )
        stage.clock.behind = WEEKS_LATER * 7 * DAY
        first_day = day_of(stage.clock())
        repos = generate(stage.repos, end=first_day)
        sync(org, [Source(location=str(repo)) for repo in repos])

        self._chapter(f"It is {format_date(first_day)}. Where does the company stand?")
        overview = self._ask("overview").results[0].data
        assert isinstance(overview, Overview)
        keystone = overview.keystones[0]
        name, module = keystone.name.split()[0], keystone.modules[0].module

        self._chapter(f"{name} gives notice. What breaks, and who steps in?")
        self._ask(f"whatif {keystone.person}")

        self._chapter("Plain words work too, even with no model.")
        self._ask(f"what depends on the {module.partition(':')[2]}?")

        self._chapter(f"What should we ask {name} while there is time?")
        self._ask(f"brief {keystone.person}")

        self._chapter("One form starts the handover. In Slack it is a modal, filled in like this.")
        last_day = first_day + timedelta(weeks=PLAN_WEEKS)
        self._ask(f"handover {keystone.person} by {last_day}")
        self._chapter("The draft gives the code to a few successors. A person adopts it.")
        self._ask(f"handover start {keystone.person} by {last_day}")
        (plan,) = Context(org, TERMINAL).records.plans("proposed")
        self._answer(f"adopt {plan.id} --tell --interview")
        leaver, successor = map(_as_themselves, (keystone.person, plan.takeovers[0].successor))
        self._chapter(f"{name} gets the schedule, and is asked first what git cannot see.")
        self._ask(f"plans {plan.id}", leaver)
        self._ask(f'plans {plan.id} duties add --keys "{MADE_UP_DUTY}"', leaver)
        self._chapter("While it is confidential, a successor sees no leaver, date or meeting.")
        self._ask(f"plans {plan.id}", successor, blocks=3)
        self._chapter(f"Keystone interviews {name}. In Slack, that is a DM and a reply.")
        first, *_ = Context(org, TERMINAL).questions.own(plan.id)
        self._ask(f"questions {first.id}", leaver, blocks=2)
        self._ask(f"answer {first.id} {MADE_UP_ANSWER}", leaver, blocks=1)
        self._chapter(f"The answer is confirmed, and {name} lets everyone read it.")
        self._ask(f"confirm {first.id}", blocks=1)
        self._ask("approve all", leaver, blocks=1)
        self._chapter("The CODEOWNERS patch and the issues. Neither says that anyone is leaving.")
        self._ask(f"drafts {plan.id}")
        self._chapter("The duty gets a taker, and the team is told.")
        duty = Context(org, TERMINAL).records.plan(plan.id).tasks[-1]
        self._answer(f"reassign {duty.id} to {successor.caller.person}")
        taker = successor.caller.person
        self._answer(f"task {plan.id} for {taker} by in 3 weeks to {MADE_UP_TASK}")
        self._ask(f"announce {plan.id}")
        planned_at = int(stage.clock())
        self._hand_over(plan, duty, first.module)
        stage.clock.behind = 0
        write_later_weeks(stage.repos, plan.tasks, planned_at, start_of(day_of(stage.clock())))
        build = sync(org).build
        assert build
        merged = build.changes - overview.changes
        self._chapter(f"{WEEKS_LATER} weeks and {count(merged, 'PR')} later: is it happening?")
        self._ask("digest preview")

        self._chapter(f"What {name} said stays, for whoever asks and as pages for the repository.")
        self._ask(f"recall {module}")
        self._ask(f"export {plan.id}", blocks=2)
        self._chapter("On the last day, a summary and a page for the VP come by themselves.")
        self._ask(f"summary {plan.id}")

    def _hand_over(self, plan: Plan, duty: Task, still_asked: str) -> None:
        """The meetings, the duty and most of the questions, which the story passes over."""
        for task in [*plan.tasks, duty]:
            is_waiting = task.asks and task.module == still_asked
            if not (kind_of(task).is_measured or task.omitted or is_waiting):
                self._answer(f"done {task.id}")

    def _chapter(self, title: str) -> None:
        self._console.print()
        self._console.rule(title, align="left", style="dim")

    def _narrate(self, text: str) -> None:
        self._console.print(text, soft_wrap=False)

    def _ask(self, text: str, viewer: Viewer = TERMINAL, blocks: int | None = None) -> Reply:
        self._console.print(
            f"\n{viewer.caller.person or ''}> /keystone {text}\n", style="bold green"
        )
        reply = self._answer(text, viewer)
        print_message(Message(reply.message.text, list(_readable(reply.message))[:blocks]))
        return reply

    def _answer(self, text: str, viewer: Viewer = TERMINAL) -> Reply:
        return self._assistant.answer(Request(Context(self._stage.org, viewer)), text)


def _as_themselves(person: str) -> Viewer:
    return Viewer(Caller(person, Role.ASKER, person), Audience.PRIVATE)


def _readable(message: Message) -> Iterator[Block]:
    """Buttons become their labels, since nobody can press them here, and no link is listed."""
    for block in message.blocks:
        if block["type"] == "actions":
            labels = ((one.get("text") or one["placeholder"])["text"] for one in block["elements"])
            text = " ".join(f"[{label}]" for label in labels)
            yield {"type": "context", "elements": [{"text": text}]}
        else:
            shown = {key: value for key, value in block.items() if key != "accessory"}
            yield json.loads(_LINK.sub(r"\1", json.dumps(shown)))
