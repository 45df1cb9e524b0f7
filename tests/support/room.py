"""The world's people in Slack, with the scheduler's posts on a clock that the test moves."""

from bot.delivery.outbox import deliver_due
from bot.slack.poster import slack_poster
from keystone_graph.memory.questions import Question, add_questions, questions_of
from tests.support.block_kit import pings


class Room:
    def __init__(self, office, world, clock):
        self.office, self.slack, self.org, self.clock = office, office.slack, world, clock
        self.users = {
            name: self.slack.add_user(name, id=f"U0{name.upper()}", tz="UTC")
            for name in ("ada", "ben", "cy", "dee")
        }
        vars(self).update(self.users)

    def open(self, model=None, channels=(), **config):
        people = {user.id: name for name, user in self.users.items()}
        if model:
            make = self.office._make_keystone
            keys = {"anthropic_api_key": model.key, "anthropic_base_url": model.url}
            self.office._make_keystone = lambda config, **env: make(config, **env | keys)
        self.office.open(slack={"people": people, "channels": dict(channels)}, **config)
        return self

    def start(self, questions):
        made = [
            Question(holder="ada", module="shop:parser", text=f"Why is rule {n} as it is?")
            for n in range(questions)
        ]
        add_questions(self.org.store, made)
        return self.say(self.office.pat, "interview parser")

    def say(self, user, text, under=None, **more):
        return self.office.do(self.write(user, text, under, **more))

    def write(self, user, text, under=None, **more):
        """Gives the event, which Slack has not delivered yet."""
        return self.slack.direct_message(user, text, thread_ts=under and under["ts"], **more)

    def post(self, after=0):
        """What the scheduler sends once some seconds have passed."""
        self.clock.now += after
        before = {one["ts"] for one in self.office._posts()}
        report = deliver_due(self.office.keystone, slack_poster(self.office.keystone))
        self.problems = report.problems
        assert not [one for one in report.problems if "See the log" in one]
        self.sent = [one for one in self.office._posts() if one["ts"] not in before]
        assert not any(map(pings, self.sent))
        return self.to(self.ada)

    def to(self, user):
        return [one for one in self.sent if one["channel"] == self.slack.dm(user).id]

    def edit(self, before, text):
        """With no text, deletes it."""
        return self.office.do(self.slack.edit(before, text))

    def stored(self, number=1):
        return questions_of(self.org.store)[number - 1]
