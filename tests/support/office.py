"""The real Bolt app in front of the stand-in Slack, with a few people and a channel."""

import json
from dataclasses import dataclass

from bot.assistant import audit
from bot.cli.terminal import as_buttons
from bot.slack.app import SlackApp
from bot.slack.workspace import Workspace
from tests.support.forms import OpenForm


@dataclass
class Seen:
    """What one deed made appear."""

    posts: list  # messages that a whole conversation sees, DMs too, each with its `channel`
    ephemerals: list
    ack: object

    @property
    def text(self):
        return json.dumps([self.posts, self.ephemerals], ensure_ascii=False)


class Office:
    def __init__(self, slack, make_keystone):
        self.slack = slack
        self._make_keystone = make_keystone
        self.ann = slack.add_user("ann", id="U0ANN")
        self.pat = slack.add_user("pat", id="U0PAT")
        self.root = slack.add_user("root", "admin", id="U0ROOT")
        self.eng = slack.add_channel("eng", members=[self.ann, self.pat], id="C0ENG")
        self.apps = []
        self.writes = 0

    def open(self, **config):
        """Starts a replica, in which Pat plans; later deeds go to it."""
        config["access"] = {"plan": [self.pat.id], **config.get("access", {})}
        env = {name.lower(): value for name, value in self.slack.env.items()}
        self.keystone = self._make_keystone(config, **env)
        self.app = SlackApp(self.keystone, Workspace(self.keystone), self._wrote)
        self.apps.append(self.app)
        return self

    def close(self):
        for app in self.apps:
            app.finish()

    def do(self, payload, on_ack=lambda ack: None, **options):
        """Delivers a signed request, and waits for all the work that it starts."""
        pools, started = (self.app._workers, self.app._viewers, self.app._suggesters), []
        for pool in pools:
            pool.start = lambda work, start=pool.start: started.append(one := start(work)) or one
        before = {message["ts"] for message in [*self._posts(), *self.slack.ephemerals]}
        try:
            ack = self.slack.deliver(self.app.bolt, payload, **options)
            on_ack(ack)
            for work in filter(None, started):  # which grows meanwhile
                work.result(30)
        finally:
            for pool in pools:
                del pool.start
        posts = [one for one in self._posts() if one["ts"] not in before and "bot_id" in one]
        return Seen(posts, [one for one in self.slack.ephemerals if one["ts"] not in before], ack)

    def command(self, user, text, channel=None):
        return self.do(self.slack.command(user, channel or self.eng, text))

    def mention(self, user, text, channel=None, **options):
        return self.do(self.slack.mention(user, channel or self.eng, text, **options))

    def press(self, user, label, message=None):
        """The button or menu item with this label, in a message or else on the user's Home."""
        button = buttons(message or self.slack.homes[user.id])[label]
        channel = message and self.slack.channels[message["channel"]]
        sent = {key: button[key] for key in ("type", "value", "selected_option") if key in button}
        return self.do(
            self.slack.block_action(
                user, button["action_id"], channel=channel, message=message, **sent
            )
        )

    def form(self, user):
        """The modal that is open."""
        return OpenForm(self, user, self.slack.modals[-1])

    def home(self, user):
        return json.dumps(self.slack.homes.get(user.id), ensure_ascii=False)

    def trail(self, start=0):
        lines = list(audit.read_lines(self.keystone.database))[start:]
        return [audit.entry_of(line) for line in lines]

    def _posts(self):
        channels = list(self.slack.channels.values())
        return [one | {"channel": channel.id} for channel in channels for one in channel.messages]

    def _wrote(self):
        self.writes += 1


def buttons(holder):
    """With the items of its menus."""
    elements = (
        element
        for block in holder["blocks"]
        for element in [*block.get("elements", []), block.get("accessory", {})]
    )
    controls = (
        one for element in elements if "action_id" in element for one in as_buttons(element)
    )
    return {one["text"]["text"]: one for one in controls if "text" in one}
