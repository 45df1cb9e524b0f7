"""Has a release write its data and a backup: `python -m tests.released.record KEYSTONE FOLDER`.

KEYSTONE is that release's command. The people and the history are made up. Run it on a weekday,
when an interview's questions go out.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from tests.support.slack import FakeSlack
from tests.support.team import build_team

URL = "https://github.com/acme/app.git"
LAST_DAY = "2025-07-20"
CHANGES = [
    "leaving ada",
    "away eve 2025-08-15",
    "plan ada by 2025-09-30",
    "adopt P1 in C0ENG --tell",
    "accept P1.1",
    "note Ada rotates the keys of app:vault by hand",
    "note Lesson: never deploy app:engine on a Friday",
    "link ben for U0BEN",
    "digest subscribe friday 16:00 Europe/Berlin to C0LEADS",
    "team core add ada ben cy",
    "add Noor Haddad to core",
    "mark app:vault as critical",
    "mark app:ui as accepted until 2025-12-31 because it is being replaced",
    "mark dee as a member",
    "goal no critical module with one holder by 2025-12-31",
    "task P1 for cy in app:engine to write down how the nightly build is restarted",
    "add app:ui to P1 for dee",
    "swap P1.2 dee",
    "drop P1.3",
    "extend P1 to 2025-09-26",
    "link ada for U0ADA",
    "link cy for U0CY",
    "link dee for U0DEE",
    "add-question P1 app:vault Where is the spare key kept?",
    "interview P1",
]
ANSWERS = [
    "answer Q1 The vendor drops one call in a hundred. --message 1751284800.000100",
    "answer Q1 So we retry twice, and then page someone. --message 1751284900.000200",
    "confirm Q1",
    "approve Q1",
    "answer Q2 Rotate the keys on the first Monday, with Ben watching.",
    "restrict Q2",
    "preserve Q2",
    "follow-up Q1 Who is paged?",
    "skip Q3",
]
QUESTIONS = [
    *("recall", "plans", "plans P1", "plans P1 steps", "plans P1 tasks", "link for U0BEN"),
    *("whatif ada", "teams", "team core", "people", "goals", "questions P1", "risk app:vault"),
]


def served_from(clone):
    """The environment in which git reads URL from a folder."""
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{clone}.insteadOf",
        "GIT_CONFIG_VALUE_0": URL,
    }


def at_noon():
    """A time zone in which it is now about noon."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+}"


def record(command, target, scratch, slack):
    repo, home = build_team(scratch), scratch / "home"
    env = {"PATH": os.environ["PATH"], "KEYSTONE_HOME": str(home), **served_from(repo.path)}

    people = ("ada", "ben", "cy", "dee")
    users = [slack.add_user(one, id=f"U0{one.upper()}", tz=at_noon()) for one in people]
    for name in ("eng", "leads"):
        slack.add_channel(name, members=users, id=f"C0{name.upper()}")

    def keystone(*words, **more):
        return subprocess.check_output([command, *words], env=env | more, cwd=scratch, text=True)

    keystone("sync", URL, "--as-of", "2025-06-30")
    for change in CHANGES:
        keystone("ask", "--", change)
    assert "question" in keystone("digest", "--post", **slack.env)
    for change in ANSWERS:
        keystone("ask", "--", change)
    keystone("digest", "--post", **slack.env)
    keystone("ask", "leaving ada 2025-09-30")  # only now: by the real clock, she has gone
    for day, author in enumerate(("ben", "cy", "dee", "eve"), 3):
        repo.pr(author, ["api/more.py", "engine/more.py"], days=-day)
    keystone("sync", "--as-of", LAST_DAY)
    answers = {
        text: json.loads(keystone("ask", text, "--json"))["results"][0]["data"]
        for text in QUESTIONS
    }
    (target / "answers.json").write_text(json.dumps(answers) + "\n")
    keystone("backup", str(target / "backup.json"))
    time.sleep(5)  # the embedded server stops by itself
    with tarfile.open(target / "home.tar.gz", "w:gz") as archive:
        for part in ("audit.key", "db/appendonlydir", "orgs"):
            archive.add(home / part, part, filter=_without_local_paths)


def _without_local_paths(member):
    return None if member.name.endswith("FETCH_HEAD") else member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, FakeSlack() as slack:
        record(sys.argv[1], Path(sys.argv[2]).resolve(), Path(folder), slack)
