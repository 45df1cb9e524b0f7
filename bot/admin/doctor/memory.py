"""Whether memory is all there and undamaged, and when it was last backed up."""

from collections.abc import Iterator

from bot.admin.backup import DAMAGE_CURE, damage_in
from bot.admin.doctor.result import CheckResult, fault, off, ok, warning
from bot.admin.kept_backups import kept_backups, missing_memory
from bot.app import KeystoneApp
from keystone_graph.base.settings import DAY
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.org import orgs_with_memory


def check_memory(keystone: KeystoneApp) -> Iterator[CheckResult]:
    if keystone.loss.is_missing():
        yield fault(missing_memory(keystone), "")
    orgs = map(keystone.org, orgs_with_memory(keystone.database))
    if damage := damage_in(map(dump_memory, orgs)):
        yield fault(damage, DAMAGE_CURE)
    kept, most = kept_backups(keystone), keystone.config.serve.backups
    if not most:
        yield off("serve.backups is 0, so no backup is taken unless you run `keystone backup`.")
    elif not kept:
        yield off(f"No backup yet. `keystone serve` takes one a day and keeps {most}.")
    else:
        made, path = kept[-1]
        last = f"The last backup is of {made:%Y-%m-%d %H:%M} UTC: {path} ({len(kept)} of {most})."
        if keystone.clock() - made.timestamp() > 2 * DAY:
            yield warning(last, "Check that `keystone serve` runs, and read its log.")
        else:
            yield ok(last)
