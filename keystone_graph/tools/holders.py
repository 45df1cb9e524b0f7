"""Who knows a module, a folder or a topic, and how safe that is."""

from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.dependencies import dependents_of
from keystone_graph.analysis.files import files_meant, knowers_of_files
from keystone_graph.analysis.knowledge import agent_work, holdings, knowers
from keystone_graph.analysis.lookup import MOST_CHOICES, Area, Unknown, match_areas, near_modules
from keystone_graph.analysis.risk import DIGITS, Status, bus_factor, is_watched, status_of
from keystone_graph.analysis.risk_scan import RiskScan, scan_risks
from keystone_graph.analysis.search import knowers_of_topic
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import module_id
from keystone_graph.base.results import AgentWork, Data, Evidence, Holding, ModuleMark, Nothing
from keystone_graph.base.settings import DAY
from keystone_graph.db.build_info import DECAY, decay_of
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.tools.catalog.declaration import (
    Args,
    Job,
    Limit,
    PlainWords,
    RepoFilter,
    Slot,
    tool,
)

LISTED_HOLDERS = 10
MODULE_HOLDERS = 3
LISTED_RISKS = 3

AREA_SIZE = Query(
    "area_size",
    "How many changes touch some modules; one that touches several counts once.",
    """
    UNWIND $modules AS id MATCH (:Module {id: id})<-[:TOUCHES]-(pr:PR)
    WITH DISTINCT pr
    RETURN count(pr) AS changes, count(CASE WHEN pr.at >= $since THEN 1 END) AS recent
    """,
)
AREA_KNOWERS = Query(
    "area_knowers",
    "What each person knows of some modules together, with evidence from the one they know best.",
    f"""
    UNWIND $modules AS id MATCH (m:Module {{id: id}})<-[k:KNOWS]-(p)
    WITH p, k, m, k.score * {DECAY} AS score
    WITH p, k, score ORDER BY k.live = 0, score DESC, m.id
    WITH p, sum(score) AS score, max(k.last) AS last, collect(k)[0] AS best
    RETURN p.id AS person, score, last, best.wrote AS wrote, best.read AS read, best.live AS live
    ORDER BY score DESC, person
    """,
)
AREA_COUNTS = Query(
    "area_counts",
    "How many changes to some modules each of some people wrote and reviewed.",
    """
    UNWIND $modules AS id MATCH (:Module {id: id})<-[:TOUCHES]-(pr)
    WITH DISTINCT pr MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH p, count(r) AS changes, count(CASE type(r) WHEN 'AUTHORED' THEN 1 END) AS authored
    WHERE p.id IN $people
    RETURN p.id AS person, authored, changes - authored AS reviewed
    """,
)


class WhoArgs(Args):
    topic: Annotated[str, Slot.TOPIC]
    """A module, folder, file or repository; or a subject such as "retry logic"."""
    repo: RepoFilter = None
    limit: Limit = 25


class WhoKnows(Data):
    subject: str
    modules: list[str]
    """The modules that were summed. Empty for a topic."""
    people: list[Holding]
    total_people: int
    matched_changes: int | None = None
    """For a topic: how many changes were like it."""
    found_words: list[str] = Field(default_factory=list)
    """For a topic: its words that some change has. The answer is about these alone."""
    missing_words: list[str] = Field(default_factory=list)
    """For a topic: its words that no change has."""
    relied_on: list[Evidence] = Field(default_factory=list)
    """For a topic: the most important of those changes."""
    module_holders: list[Holding] = Field(default_factory=list)
    """For a file, or a folder inside a module: the largest holders of that whole module."""
    asked_for: str | None = None
    """A file or folder that has no counted history of its own, so that this is of its module."""
    agents: AgentWork | None = None


@tool(
    "who {topic} [in {repo}]",
    job=Job.CODE,
    words=PlainWords(
        reads="who knows {topic}",
        examples="""
        who (knows|owns|maintains|understands|wrote|built) (the|) ({m}|{t}) (best|code|module|)
        who knows (the most|anything|a lot|) about ({m}|{t})
        who (is|are) (the|our) (expert|experts|go to person|owner|main maintainer|authority)
          (on|for|of) ({m}|{t})
        who (should|do|can) i (ask|talk to|ping|contact|go to|bug) (about|for|regarding) ({m}|{t})
        who (has|have) (worked on|touched|experience with|context on|contributed to|expertise in)
          ({m}|{t})
        who (works|is working|has been working) on ({m}|{t})
        (is|does) (anyone|anybody|someone) (familiar with|know about|understand|know) ({m}|{t})
        i (need|am looking for|want) (someone|an expert|a person) who (knows|understands) ({m}|{t})
        i have a (question|bug|problem) (about|in|with) ({m}|{t}) who (can help|do i ask|should look
          at it)
        ({m}|{t}) (experts|owners|maintainers|ownership|people)
        (experts|owners|main contributors|top contributors|holders) (on|of|for|in) {m}
        who is (responsible for|in charge of|behind|most familiar with|deepest in) ({m}|{t})
        whose (code|area|baby|turf) is {m}
        who (else|) knows {m} (besides|apart from|other than) {p}
        who knows ({t}|{m}) in {r}
        who (can|could) (help with|explain|answer questions on|walk me through|debug|fix) ({m}|{t})
        which (people|engineers|developers) (know|understand|work on|have touched) ({m}|{t})
        (find|get|point) me (someone|an expert|to the person) (who knows|on|for) ({m}|{t})
        (show|list|tell) me (who knows|the people behind|the contributors to) {m}
        how (well|much) does {p} know {m}
        who holds (the most|the) knowledge (of|in|about) {m}
        who (handles|looks after|deals with|does|runs) (the|our) ({m}|{t})
        who (did|does|has done) most of the work (on|in) {m}
        who are the (two|three|main|top|key) people (on|in|behind) {m}
        who (usually|normally|mostly) (reviews|changes|commits to) {m}
        {m} is (broken|failing|on fire|acting up) who (do i call|knows it|can fix it)
        who (else|) (knows|owns|works on) (it|that|that one|there)
        where (does|is) the (expertise|knowledge) (on|for) ({m}|{t}) (sit|)
        best person (for|to ask about) ({m}|{t})
        who is on {m}
        who (would know|knows|can tell me) (how|why) ({t}|{m}) (works|is like that)
        who is the (person|resident expert|point of contact|lead|sme) (for|on) ({m}|{t})
        who (has|had) (the deepest|the most|real) (knowledge|context|history) (of|on|with) ({m}|{t})
        who (is|are|was) (most|) active (in|on) {m}
        (got|have we got|do we have) (anyone|an expert|anybody) (who knows|on|for|good with)
          ({m}|{t})
        who (do|should|would) (i|a new hire) (loop in|pull in|bring in|page|sit with) (for|on|about)
          ({m}|{t})
        who (last|originally|first) (touched|wrote|implemented|added) ({m}|{t})
        (break down|show) (the|) (ownership|shares|knowledge) of {m} (by person|)
        who knows (their way around|the ins and outs of|how to change) ({m}|{t})
        is {p} the (only one|main person|expert) (who knows|on) {m}
        who is (the|our) ({m}|{t}) (person|guy|expert|guru|owner|lead|team)
        (need|i need|could use) (a hand|help|advice) with ({m}|{t}) (in {r}|) (any names|who|who is
          around)
        who are the brains behind ({m}|{t})
        who (should|can) (answer|take|field|handle) (a question|questions|a bug|an incident)
          (about|on|in) ({m}|{t})
        who (are|is) the (top|main|biggest|primary|core)
          (contributors|maintainers|committers|authors) (to|of|on|in) ({m}|{r})
        who (knows|owns|understands|maintains) (the|our) (build system|data layer|search
          service|release code|review system|import code|update system|{t} system|{t} code|{t}
          layer|{t} service)
        who (knows|owns|understands) (the|our|) {t} {m}
        (who is|whos) the {t} (person|guy|expert)
        who (owns|knows|maintains|looks after) ({m}|{t}) (in|on|for) (the|) ({r}|{r} repo)
        who (owns|knows|maintains) (the|) {r} ({m}|{t}) (code|stuff|)
        who (do i|should i|to) (ask|ping|talk to) about (the|) {t} {t} (in {r}|)
        who (else|) (knows|understands|has touched) (that|this) (code|module|area|part)
        {m} (who owns it|who knows it|owner)
        who should (i|we) (pull into|invite to|bring to|include in) a (design
          review|discussion|meeting|call) (on|about) ({m}|{t})
        ({m}|{t}|{m} {t}) (who|who s the person|who do i ask|any experts)
        who (is|would be) the (right|best) (person|contact|engineer) (for|to ask about|to talk to
          about|to fix) ({m}|{t})
        who (has|did) (touched|changed|modified|committed to|work on) (the|) ({m}|{t})
          (last|most|recently|the most)
        (anyone|anybody|does anyone) (else|besides {p}|other than {p}) (know|across|understand)
          ({m}|{t})
        who (is|are) (on|behind|responsible for) the {t} (side|work|part|feature) (of {r}|in {r}|)
        who (knows|owns|maintains|leads|runs) {r} (best|overall|these days|)
        who (is|s) the (main|lead|primary) (dev|developer|engineer|person) (on|for|of) ({r}|{m})
        (best|good|who is a good) reviewer for {m} (changes|code|)
        who (knew|owned|maintained) {m} (best|) (in {d}|back then|originally)
        (is there|do we have) (anyone|someone) (other than|besides|apart from) {p} who (could
          fix|knows|can work on|understands) (a bug in|) {m}
        (anyone|anybody|who) else (who knows it|)
        (point|direct|send) me to (someone|the person|whoever) (for|who knows|on) (the|) {t} (code|)
        who is responsible for ({t}|{m}|packaging|testing|releases|docs)
        which (engineers|people|developers) (know|have experience with|have used) {t}
        (morning|hi|hello) (all|folks|team) (quick q|question|) who (has context on|knows) ({m}|{t})
        """,
        cues=(
            "@knows who whos whom whose anyone anybody someone somebody help hand advice share "
            "reviewer which_people which_engineers which_developers best_person people person"
        ),
    ),
)
def who_knows(context: Context, args: WhoArgs) -> WhoKnows:
    """Who knows a module, folder, file or topic, with each person's share."""
    snapshot, scope = context.snapshot, context.scope(args.repo)
    repo = scope.repo
    asked = args.topic.removeprefix("the ")
    asked = f"{repo}:{asked}" if repo and ":" not in asked else asked
    areas = match_areas(snapshot.directory, asked)
    if inside := [area for area in areas if any(one.id in scope for one in area.modules)]:
        area = inside[0] if len(inside) == 1 else context.area(asked)
        return _who_knows_area(snapshot, area, args.limit)
    is_path = any(mark in args.topic for mark in "/:") and " " not in args.topic
    topic = None if is_path else knowers_of_topic(snapshot, args.topic, scope)
    if topic is None:
        raise Unknown("module", args.topic, near_modules(snapshot.directory, args.topic))
    return WhoKnows(
        subject=args.topic,
        modules=[],
        people=holdings(snapshot, topic.rows[: args.limit]),
        total_people=len(topic.rows),
        matched_changes=topic.matched,
        found_words=topic.found_words,
        missing_words=topic.missing_words,
        relied_on=topic.weightiest,
    )


def _who_knows_area(snapshot: Snapshot, area: Area, limit: int) -> WhoKnows:
    rows, ids = _summed(snapshot, area), [module.id for module in area.modules]
    meant = files_meant(snapshot, area) if area.part else {}
    paths = [module_id(area.modules[0].repo, path) for path in meant]
    if len(paths) > 1:
        raise Unknown("module", str(area.part), paths[:MOST_CHOICES], ambiguous=True)
    own = knowers_of_files(snapshot, paths[0], *meant.values()) if paths else []
    if own:
        return WhoKnows(
            subject=paths[0],
            modules=ids,
            people=holdings(snapshot, own[:limit]),
            total_people=len(own),
            module_holders=holdings(snapshot, rows[:MODULE_HOLDERS]),
        )
    return WhoKnows(
        subject=area.name,
        modules=ids,
        people=_area_holdings(snapshot, area, rows[:limit]),
        total_people=len(rows),
        asked_for=area.part,
        agents=agent_work(snapshot, area.modules),
    )


class ModuleRiskArgs(Args):
    module: Annotated[str, Slot.MODULE]
    """A module, folder, file or repository."""


class ModuleRisk(Data):
    module: str
    modules: list[str]
    """The modules that were summed."""
    status: Status
    retained: float
    bus_factor: int | None
    active_bus_factor: int | None
    watched: bool
    """False for tests, docs and modules with few changes, which risk scans leave out."""
    changes: int
    recent_changes: int
    dependents: int
    documents: int
    holders: list[Holding]
    total_people: int
    dormant: bool
    mark: ModuleMark
    agents: AgentWork | None
    asked_for: str | None
    """The file or folder that was named, if this is of the module around it."""
    parts: RiskScan | None
    """For several modules: how each stands. `status` is then that of the worst."""


@tool(
    "risk {module}",
    job=Job.RISK,
    words=PlainWords(
        reads="how safe {module} is",
        instead="risk_scan",
        examples="""
        how (risky|safe|fragile|healthy|exposed|vulnerable|resilient) is (the|) {m}
          (module|code|right now|)
        is (the|) {m} (at risk|safe|orphaned|fragile|in trouble|ok|healthy|in good shape|in good
          hands)
        what is the (bus factor|truck factor|risk|risk level|status|health|state) (of|for|on) {m}
        {m} (bus factor|risk|health|status|coverage)
        bus factor (of|for|on|in) {m}
        (should|do) (i|we) (be worried|worry|need to be concerned) about {m}
        how well (covered|staffed|spread|protected) is {m}
        (does|is) {m} (depend on|rely on|held by|known by|down to) (one person|a single person|just
          one engineer)
        is {m} a (single point of failure|one person show|knowledge silo|problem|risk)
        how many people (really|) (know|understand|hold) {m}
        how many people (could|can|would) we (lose|have to lose) before {m} (is orphaned|breaks)
        (do we have|is there|are there) enough (people|coverage|redundancy|depth) (on|for|in) {m}
        how (concentrated|thin|siloed|spread out) is (the|our|) (knowledge|ownership) (of|in|on) {m}
        (check|assess|look at|give me) the (risk|health|bus factor) (of|for|on) {m}
        how (exposed|thin|covered|vulnerable) are we (on|in|with) {m}
        how is {m} (doing|looking|holding up)
        is (anyone|anybody) still (maintaining|active on|around for) {m}
        (risk|health) (check|report|assessment|profile) (for|on|of) {m}
        how (risky|safe|fragile) is (it|that|that one|that module)
        what is its (bus factor|risk)
        is (it|that) (at risk|safe|a problem|fragile)
        tell me about {m}
        is {m} a (one man show|one man band|liability|ticking time bomb|weak spot)
        (are we|is the team) (thin|exposed|ok|covered|safe|short of people) on {m}
        how (worried|nervous|concerned) should (i|we) be about {m}
        is (knowledge|ownership) of {m} (spread|shared) (widely|well|) enough
        how (deep|good|strong) is (our|the) (bench|coverage) (on|for) {m}
        (has|is) {m} (been abandoned|still maintained|still got an active owner|lost its owners)
        (would|could|will) {m} (survive|cope with) (losing someone|a departure|one person leaving)
        what (shape|state|condition) is {m} in
        (any|is there a) (key person|bus factor|knowledge) (risk|problem|concern) (in|with|on) {m}
        does {m} have (more than one|enough|a second|any active|only one) (real|)
          (maintainer|owner|expert)
        (give me|what is) (a|your) (read|take|verdict) on {m}
        is {m} (well|adequately|properly|thinly) (covered|staffed|maintained|held)
        is {m} (too|overly) (dependent|reliant|concentrated) on (anyone|one person|a few people)
        is ({m}|{r}) in a (good|bad|healthy|safe) (place|state|position|spot)
        {m} (anything to be nervous about|any concerns|should i worry|is it ok)
        whether (it|{m}) is (at risk|safe|fragile|a problem)
        (risk|bus factor|risk level) (of|for|on) {m} in {r}
        (show|what is) (me|) the risk (for|of|in|on) {m}
        (is|are) {m} (critical|all one person|down to one guy|only known by {p}|covered by more than
          one person)
        how (bad|thin|concentrated) is (it in|the situation in|the ownership of) {m}
        (and|so|) how (risky|safe|bad|fragile|healthy) is (that|it|the first one|that one|that area)
        is (the|) ({m}|{r} {t}|{r} {m}) in (safe|good) hands
        should i lose sleep over {m}
        tell me more about ({m}|that one|it)
        what is ({m}|{r}) s (bus factor|risk level)
        """,
        cues=(
            "@risk @lone @busfactor @safe @harm @knows @depend @key ok okay shape state status "
            "condition doing looking holding about enough many problem bench read take verdict "
            "good bad bomb one_guy short"
        ),
    ),
)
def module_risk(context: Context, args: ModuleRiskArgs) -> ModuleRisk | Nothing:
    """How safe one module is: its holders, its bus factor and what active people retain."""
    snapshot, area = context.snapshot, context.area(args.module)
    rows = _summed(snapshot, area)
    if not any(module.total for module in area.modules):
        return Nothing(
            reason=f"No counted change touches {area.name}, so I cannot tell who knows it."
        )
    active = [row["share"] for row in rows if snapshot.is_active(row["person"])]
    retained = min(1.0, round(sum(active), DIGITS))
    ids = [module.id for module in area.modules]
    (size,) = snapshot.facts.read(
        AREA_SIZE, modules=ids, since=snapshot.build.as_of - snapshot.rules.pace_days * DAY
    )
    status = status_of(retained, active, snapshot.rules)
    parts = scan_risks(snapshot, area.modules, None, LISTED_RISKS) if len(ids) > 1 else None
    return ModuleRisk(
        module=area.name,
        modules=ids,
        status=(parts and parts.tally.worst) or status,
        retained=retained,
        bus_factor=bus_factor(row["share"] for row in rows),
        active_bus_factor=bus_factor(active),
        watched=any(is_watched(module, snapshot.rules) for module in area.modules),
        changes=size["changes"],
        recent_changes=size["recent"],
        dependents=len(dependents_of(snapshot, ids, hops=1)),
        documents=sum(module.documents for module in area.modules),
        holders=_area_holdings(snapshot, area, rows[:LISTED_HOLDERS]),
        total_people=len(rows),
        dormant=area.modules[0].dormant,
        mark=area.modules[0].mark if len({one.mark for one in area.modules}) == 1 else "normal",
        agents=agent_work(snapshot, area.modules),
        asked_for=area.part,
        parts=parts,
    )


def _summed(snapshot: Snapshot, area: Area) -> list[Row]:
    """One row a person, largest first."""
    ids = [module.id for module in area.modules]
    if len(ids) == 1:
        return knowers(snapshot, ids)
    rows = snapshot.facts.read(AREA_KNOWERS, modules=ids, **decay_of(snapshot.build))
    total = sum(module.total for module in area.modules)
    return [row | {"module": area.name, "share": row["score"] / total} for row in rows]


def _area_holdings(snapshot: Snapshot, area: Area, rows: list[Row]) -> list[Holding]:
    if len(area.modules) > 1:
        people, modules = [row["person"] for row in rows], [one.id for one in area.modules]
        counted = snapshot.facts.read(AREA_COUNTS, people=people, modules=modules)
        counts = {row["person"]: row for row in counted}
        rows = [row | counts[row["person"]] for row in rows]
    return holdings(snapshot, rows)
