"""The `keystone` command without its waits for the calendar, so that a run of seconds has work.

Holders get any number of questions at any hour, and open PRs are polled every two seconds.
"""

import runpy

from bot.server import scheduler
from keystone_graph.plans.interview import pacing

if __name__ == "__main__":
    scheduler.POLL_SECONDS = 2
    pacing.WORKING_DAYS, pacing.WORKING_HOURS, pacing.EACH_DAY = range(7), range(24), 1_000_000
    runpy.run_module("bot", run_name="__main__")
