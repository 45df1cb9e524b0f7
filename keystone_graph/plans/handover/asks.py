"""What is asked about each kind of lead, and how much such an answer is usually worth."""

import re
from typing import NamedTuple


class Kind(NamedTuple):
    worth: float
    ask: str = ""  # or else its hazard's
    most: int = 3  # for one holder


# None speaks of leaving: a holder who stays is asked the same.
KINDS = {
    "open": Kind(4, "What is left to do, and what would someone need to know to finish it?", 5),
    "mystery": Kind(4, "How do you reproduce it, and what have you ruled out as the cause?"),
    "revert": Kind(3.5, "What did it break, and what would a second attempt need?"),
    "defect": Kind(3.2, "When does that bite, and what has stood in the way of a fix?"),
    "fixes": Kind(3.2, "What makes {} hard to get right, and which case is still not covered?", 5),
    "workaround": Kind(3, "What fails without it, and how can someone tell that it can go?"),
    "guess": Kind(2.8, "What did you try it on, and how would someone tell that it is off?"),
    "locks": Kind(
        2.8, "Which may be held together, in what order, and what must not run under one?", 2
    ),
    "warning": Kind(2.6, "What breaks if someone misses that, and would a test catch it?"),
    "design": Kind(2.6, most=4),
    "mechanism": Kind(2.2, most=4),
    "begun": Kind(2.4, "Which steps are left, and what has to be true before the last one?"),
    "choice": Kind(2.4, "What problem led to it, and what would break if someone went back?", 2),
    "failure": Kind(2.3, "What caused the {}, and where else could the same thing happen?", 2),
    "figures": Kind(
        1.8, "What did you go by, and what goes wrong if it is set higher or lower?", 1
    ),
    "unfinished": Kind(2, "What has held that up, and what else has to change with it?"),
    "stopgap": Kind(1.8, "Where does that stand, and what makes the full solution hard?"),
}


class Hazard(NamedTuple):
    """Something that code has to get right, and whose rules cannot be read off it."""

    name: str
    sign: re.Pattern[str]  # in a title or a name
    ask: str
    answer: re.Pattern[str]

    def is_dealt_with(self, text: str) -> bool:
        """A single mention answers nothing."""
        return len(self.answer.findall(text)) > 1


def _hazard(name: str, sign: str, ask: str, answer: str) -> Hazard:
    return Hazard(
        name, re.compile(rf"\b(?:{sign})", re.I), ask, re.compile(rf"\b(?:{answer})", re.I)
    )


HAZARDS = [
    _hazard(name, sign, ask, answer)
    for name, sign, ask, answer in (
        (
            "concurrency",
            r"races?\b|deadlock|lock(?:s|ing)?\b|thread|concurren|mutex|synchroni[sz]|goroutine",
            "Which state is shared there, what keeps it safe, and how do you reproduce a race?",
            "lock order|invariant|guarded by|protected by",
        ),
        (
            "lifetimes",
            r"leak|lifetime|after.free|segfault|dangling|ownership|destruct|retain cycle|zero.copy",
            "Who owns what there, what must outlive what, and how do you track down a mistake?",
            "outlive|owned by|owns",
        ),
        (
            "shutdown",
            r"shut ?down|cancel|tear ?down|drain",
            "In what order must things stop there, and what is lost or hangs if they do not?",
            "in order|in reverse",
        ),
        (
            "retries and timeouts",
            r"time.?outs?\b|retr(?:y|ie)|back.?off|reconnect",
            "Which failures must not be retried, and what did you set the timings against?",
            "retryable|not retr|idempoten",
        ),
        (
            "caching",
            r"cach(?:e|ing)|stale",
            "When can that go stale, what has to invalidate it, and how would a user notice?",
            "invalidat|evict|expire",
        ),
        (
            "masking",
            r"mask(?:s|ed|ing)?\b|redact|scrub|pii\b|obfuscat",
            "Which sensitive data can still slip through, and how do you check that none does?",
            "limitation|not (?:masked|redacted)",
        ),
        (
            "access checks",
            r"o?auth(?:[nz]|enticat\w+|ori[sz]\w+)?\b|permission|credential|encrypt|m?tls\b",
            "What does that trust without checking, and which change would quietly open a hole?",
            "threat|attacker",
        ),
        (
            "stored data",
            r"persist|(?:de)?seriali[sz]|schema|on disk",
            "What must stay readable for data that older versions wrote, and how do you test that?",
            "backward|compatib|older version",
        ),
        (
            "limits",
            r"rate.?limit|throttl|debounc|batch(?:es|ing)|back.?pressure|quota|limits\b",
            "What load was that sized for, and what is dropped or delayed first beyond it?",
            "dropped|overflow|is full",
        ),
        (
            "order and duplicates",
            r"de-?dup|idempoten|out.of.order|ordering|exactly.once",
            "Which guarantee of order or uniqueness do others rely on, and when does it not hold?",
            "guarantee|at.(?:least|most).once",
        ),
        (
            "partial failure",
            r"transaction|roll.?back|replicat|fail.?over|leader|checkpoint|recovery",
            "What state remains if that dies halfway, and how does someone put it right?",
            "halfway|partial|atomic",
        ),
        (
            "memory use",
            r"(?:de|re)?alloc|memory (?:us|pressure|pool|footprint)|spill|oom\b",
            "What bounds the memory there, and which workload would exhaust it first?",
            "upper bound|bounded|peak",
        ),
        (
            "precision",
            r"rounding|precision|overflow|time.?zone|clock skew",
            "Which inputs are still at risk of a wrong result, and how would anyone notice?",
            "edge case|tolerance",
        ),
        (
            "crashes",
            r"crash(?! ?report)|panic|anrs?\b",
            "Under which conditions does it still go wrong, and how do you reproduce them?",
            "to reproduce|limitation",
        ),
        (
            "speed",
            r"optimi[sz]|speed.?up|faster|performance",
            "Which workload did you measure, and which innocent change would undo the gain?",
            "benchmark|profil|measured",
        ),
    )
]

# The last two tell what a change was for, and in a name they mean something else.
HAZARDS_IN_CODE = HAZARDS[:-2]
# Two fixes to different plugins have nothing in common, so this one is for designs alone.
_INTEGRATION = _hazard(
    "an integration",
    r"integrat|plugin|webhook|upload|exporter|interceptor|adapter|middleware|instrument|tracing"
    r"|kafka|redis|grpc|s3\b",
    "What does it assume about what it plugs into, and which upgrade or outage would break it?",
    "assum|outage|unavailable|unreachable",
)


def hazard_of(title: str) -> Hazard | None:
    return next((one for one in (*HAZARDS, _INTEGRATION) if one.sign.search(title)), None)
