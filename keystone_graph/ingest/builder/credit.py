"""How much knowledge a change gives in each module: all for live code, and little for the rest.

The rest is files that are gone, manifests, settings and assets beside the code, and one small
edit repeated across many modules.
"""

from collections import Counter, defaultdict

from keystone_graph.base.settings import Rules
from keystone_graph.ingest.builder.facts import ChangeFact, Facts

# However much there was of the rest, as after a rewrite, it stays a small part of the module.
MOST_MINOR_CREDIT = 0.15
SWEEP_MODULES, SWEEP_FILES_EACH = 8, 2
SAME_FILE_MODULES = 4


def add_credit(facts: Facts, rules: Rules) -> None:
    live, minor = defaultdict[int, float](float), defaultdict[int, float](float)
    half_life = rules.half_life
    for fact in facts.changes:
        decay = 0.5 ** ((facts.as_of - fact.change.at) / half_life)
        for touch in fact.touches:
            touch.live = min(touch.live, touch.share)
            live[touch.module] += touch.live * decay
            minor[touch.module] += (touch.share - touch.live) * decay
    weights = {
        module: min(rules.minor_weight, MOST_MINOR_CREDIT * live[module] / amount)
        if live[module] and amount
        else rules.minor_weight
        for module, amount in minor.items()
    }
    for fact in facts.changes:
        for touch in fact.touches:
            touch.credit = touch.live + (touch.share - touch.live) * weights[touch.module]


def discount_sweep(fact: ChangeFact, facts: Facts) -> None:
    if len(fact.touches) >= SAME_FILE_MODULES and _is_sweep(fact, facts):
        for touch in fact.touches:
            touch.live = 0


def _is_sweep(fact: ChangeFact, facts: Facts) -> bool:
    """A file or two in each of many modules, or the same file in several, and nothing new."""
    files = [touch.files for touch in fact.touches if facts.modules[touch.module].kind == "code"]
    if fact.change.added or not files or sum(files) > SWEEP_FILES_EACH * len(files):
        return False
    names = Counter(path.rpartition("/")[2] for path in fact.change.files)
    repeated = max(names.values())
    return len(files) >= SWEEP_MODULES or SAME_FILE_MODULES <= repeated >= 0.75 * names.total()
