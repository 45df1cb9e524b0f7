"""The whole organisation at a glance: its size, its risks and its keystones."""

from collections.abc import Sequence

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.keystones import Keystone, rank_keystones
from keystone_graph.analysis.knowledge import holdings, known_pairs, named
from keystone_graph.analysis.loss import NAMED_FILES, stake_of
from keystone_graph.analysis.risk import can_judge, is_unjudged
from keystone_graph.analysis.risk_scan import Risk, RiskScan, StatusCounts, scan_risks
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Holding, Named
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, PlainWords, RepoFilter, tool

MODULES_EACH = 3
MOST_PRESSING = 4
MATTERS = 0.2  # of the first; the overview leaves out whatever weighs less


class RiskScanArgs(Args):
    repo: RepoFilter = None
    limit: Limit = 40


@tool(
    "risk [in {repo}]",
    job=Job.RISK,
    words=PlainWords(
        reads="the modules at risk",
        instead="module_risk",
        examples="""
        (what|which) (modules|areas|parts|code) (is|are) (most|) (at
          risk|fragile|orphaned|vulnerable|risky) (in {r}|right now|)
        where are we (most|) (exposed|vulnerable|fragile|thin|weakest|at risk) (in {r}|today|)
        what are (our|the) (biggest|top|worst|main) (risks|knowledge risks|weak
          spots|gaps|silos|hotspots) (in {r}|)
        (show|list|give) me (the|all|our) (risky|orphaned|fragile|unowned|riskiest|abandoned)
          (modules|areas|code) (in {r}|)
        (which|what) (modules|code|areas) (have|has) (a bus factor of one|only one maintainer|a
          single owner|no active owner|the lowest bus factor)
        (which|what) (modules|parts of the codebase|things) (depend on|rely on|are known by)
          (only|just|) (one person|a single person)
        (do we have|are there|is there) any (orphaned|fragile|unmaintained|at risk)
          (modules|code|areas) (in {r}|)
        (run|do) a (risk|bus factor) (scan|check|audit|report|assessment) (on {r}|across the org|)
        scan ({r}|everything|the codebase) for (risk|weak spots|orphans)
        what should (i|we) (be worried|worry|be concerned) about (in {r}|most|)
        what (is|s) (at risk|fragile|orphaned|shaky|in danger) (in {r}|today|)
        where is (our|the) bus factor (lowest|worst|one|too low)
        what is our bus factor
        where (are|do we have) (our|the|) (single points of failure|knowledge silos|knowledge
          gaps|blind spots)
        (what|which) code does (nobody|no one) (know|own|understand|maintain) (any more|anymore|)
        (is|has) anything (orphaned|been abandoned|at risk|without an owner)
        where is knowledge (too|most|dangerously) (concentrated|thin|siloed)
        (top|worst) (5|10|five|three) (riskiest|most fragile|at risk) (modules|areas)
        which (parts|modules|folders) of {r} are (at risk|fragile|orphaned|thinly covered|in
          trouble)
        (risks|weak spots|risk report|hotspots|orphans) (in {r}|for {r}|please|)
        what (needs|deserves) (attention|shoring up|more owners) (first|most|)
        where should we (spread knowledge|cross train|invest in backups) first
        what (keeps|should keep) (you|me) up at night
        which modules (have|were written by) (owners|people) who (left|are gone|are inactive)
        which (modules|areas) (are undocumented|have stale code owners|lack a backup)
        what is the (riskiest|most fragile|weakest) (module|part|thing) (we have|in {r}|)
        (which|what) (bits|pieces|corners|parts) (of the codebase|of {r}|) (have just|has only|are
          down to) one (person|engineer) who (understands|knows) (them|it)
        what (is|are we) one (resignation|departure|person) away from (trouble|losing|being
          orphaned)
        where (would|could|does) (one|a single) (departure|resignation) (hurt|leave us stranded)
        (where|what) are the (danger zones|red flags|trouble spots|thin spots|liabilities) (in {r}|)
        (is|are) there (any|) (code|modules|parts|anything) (that|) (only one person|nobody|no one)
          (knows|understands|looks after)
        how (exposed|vulnerable|fragile) are we (right now|today|in general|)
        (which|what) (modules|areas) (should i|do we need to) (worry about|look at first|fix
          first|watch)
        (rank|sort|order) (the|our) modules by (risk|bus factor|fragility)
        how many modules are (orphaned|fragile|at risk)
        (single owner|one person|unowned|orphaned|fragile) (modules|code|areas) (in {r}|)
        what is (hanging by a thread|on life support|on thin ice|barely maintained) (in {r}|)
        show me (everything|anything|all) that is (at risk|on life support|thinly held|orphaned) (in
          {r}|)
        (which|what) (module|area) needs (it|help|a second owner|cross training) (the|) most
        (any|what are the) (knowledge|bus factor|ownership) (problems|issues|gaps|risks|concerns)
          (in {r}|i should know about|)
        which (bits|parts|areas) of the codebase (have|has) (just|only) one
          (person|engineer|developer) who (understands|knows) {p}
        where do we (have no|lack a|need a) (backup|cover|second owner|redundancy)
        (show|list|give me|what is) (me|) (the|) (risk|risks) (for|in|on|across) (the|) ({g}|{r})
        how (risky|safe|healthy|fragile|exposed) is ({r}|{g}) (as a whole|overall|)
        where is ({g}|{r}) (exposed|thin|weakest|most at risk)
        (what|which) (is|are) (at risk|fragile|the weak spots) (there|in that repo|for that team)
        which (repo|repository|area|part|team) is (in the worst shape|the riskiest|most
          exposed|weakest|the biggest concern)
        what (keeps you up at night|worries you|scares you|should scare me) (about our
          codebase|about {r}|most)
        (anything|is there anything|any code|what) in {r} that (nobody|no one|only one person)
          (active|) (understands|knows|owns)
        (what|which) (code|modules|areas) (was|were|got) (left behind|orphaned|abandoned) by (people
          who left|former employees|ex engineers)
        (what is|show me|how bad is) (our|the) (key person|knowledge|concentration|continuity) risk
          (in {r}|overall|across the org|today)
        (bus factor|risk|risks|weak spots) (for|in|of|across) ({r}|{g})
        (give me|show me|list|what are) the (three|five|3|10) (scariest|riskiest|weakest|worst)
          (modules|areas)
        what (s got|has|has got) (a|) bus factor (1|one|of one) in {r}
        """,
        cues=(
            "@risk @lone @busfactor @safe @harm @leave @succeed nobody no_one attention worst "
            "night spread cross_train help scan fix watch owner blind thin ice barely scare "
            "problem weak"
        ),
    ),
)
def risk_scan(context: Context, args: RiskScanArgs) -> RiskScan:
    """The modules at risk today, with nobody leaving."""
    scope = context.scope(args.repo)
    return scan_risks(context.snapshot, context.modules_in(scope), scope.name, args.limit)


class HeldModule(Holding):
    files: list[str]
    """The first few of theirs, the most needed first."""


class KeystonePerson(Named):
    score: float
    """Their loss: the work that will be needed in their files, without supporting code."""
    orphaned: int
    fragile: int
    broken_already: int
    """How many of those are orphaned or fragile today."""
    modules: list[HeldModule]
    """Where the most would be lost, whether or not it breaks."""
    dormant: int
    """How many of the modules that break lie in dormant repositories."""


class Keystones(Data):
    repo: str | None
    people: list[KeystonePerson]
    total: int
    occasional: int
    """People on whom a module rests, but who are not listed until marked as members."""
    can_judge: bool
    """False if no module has enough history, so that an empty list is no all-clear."""
    unjudged: int
    """Code modules with too little history for a verdict."""


class KeystonesArgs(Args):
    repo: RepoFilter = None
    limit: Limit = 15


@tool(
    "keystones [in {repo}]",
    job=Job.RISK,
    words=PlainWords(
        reads="the people most depended on",
        examples="""
        who are (our|the) (keystones|key people|most critical engineers|linchpins|essential people)
          (in {r}|for {r}|)
        who (can|could) we (least|not) afford to lose (in {r}|)
        (whose|which person s) (departure|exit|loss|leaving|absence) would (hurt|break|cost|damage)
          (us|) the most
        who would (hurt|be hardest|be worst) (the most|) (to lose|to replace|if they left)
        who (is|are) (irreplaceable|indispensable|most critical|hardest to replace|load bearing)
          (here|in {r}|on the team|)
        who do we (depend|rely|lean) on (the most|too much|most heavily)
        who does {r} (depend|rely) on (most|)
        (who|which people|which engineers) are (our|the|) (single points of failure|biggest bus
          factor risks|bottlenecks)
        who is (our|the) (biggest|main|top) (key person risk|risk|single point of failure|keystone)
        (show|list|give) me (the|our) (top|) (5|three|ten|) (keystones|key people|critical
          people|key engineers)
        who (holds|carries|has) the most (knowledge|critical knowledge|unique knowledge|risk)
          (overall|in the org|)
        (which|what) (people|engineers|developers) (hold everything together|are holding things
          up|matter most for continuity)
        who (should|must) (we|i) (make sure to|work hardest to|) (keep|retain|not lose)
        key (person|people|man) (risk|dependencies|risks) (in {r}|)
        who would we miss (the most|most)
        if (one person|someone|anyone) (left|quit) who would (hurt|break) the most
        who (knows|holds) (things|code) that (nobody|no one) else (knows|does)
        rank people by (how much would break if they left|departure impact|key person risk)
        where is our key person risk
        are we (too|overly) (dependent|reliant) on (anyone|any one person|someone)
        who keeps (the lights on|{r} running|this place standing)
        who should i (worry|be most worried) about losing
        who is (holding|keeping) (this place|everything|{r}|the codebase) (together|up|afloat)
        who (would|will) (leave|cause) the (biggest|largest) (hole|gap|damage)
        (losing|the loss of) (whom|who|which engineer) would (hurt most|be worst|be a disaster)
        which (people|engineers) are we (over reliant|too dependent|most reliant) on
        who are the (backbone|pillars|most important people|people we can t lose|people we cannot do
          without) (of {r}|)
        who (carries|is carrying|shoulders) (the most|too much) (of the load|of the codebase|on
          their own)
        who (is|are) the (sole|only) (owner|expert|holder) of the most (modules|code)
        where (should|do) i (focus|spend) (retention|my retention budget)
        top (3|five|10) people we (depend|rely) on
        (keystones|key people|critical people) (in {r}|please|)
        (name|list|show) the (people|engineers) with the (highest|biggest|most) (bus factor risk|key
          person risk|unique knowledge)
        who is carrying (the team|us|{r})
        who do we (need|have) to (keep|hold on to|hang on to)
        who (are|is) the (key people|keystones|most critical person|linchpin) (on|in|for)
          ({g}|{r}|that repo)
        who (are the key people|do we depend on most|matters most) there
        who (can t|cannot|must not|absolutely can t) (quit|leave|be lost) (in {r}|on {r}|)
        (who|which people) (should|would) (get|deserve) (retention|a retention)
          (bonuses|money|grant|package)
        (who|which individuals|which engineers) (is|are|represent) (our|the)
          (biggest|greatest|largest) (key person|continuity|concentration) (risk|risks|exposure)
        who (is|are) (critical|essential|vital|key) (to|for) ({r}|{g}|the business)
        which (3|5|two|three) (engineers|people) would (hurt|cost us) (the|) most if {p} left
        who (holds|keeps) {r} (together|going|alive)
        (show|list|give) (me|) (the|our) keystones
        what is (the|our) (single|) biggest (people|person|retention) risk
        """,
        cues=(
            "@key @depend @leave @harm @lone @risk @busfactor keep hold carry shoulder most "
            "matter only nobody no_one"
        ),
    ),
)
def keystones(context: Context, args: KeystonesArgs) -> Keystones:
    """The active people whose leaving would cost the most.

    This shows how work is spread. It does not rate anyone.
    """
    snapshot, modules = context.snapshot, context.modules_in(context.scope(args.repo))
    everyone = rank_keystones(snapshot, modules)
    ranked = [
        one
        for one in everyone
        if snapshot.is_member(one.person)
        or (one.holds_most and not snapshot.directory.people[one.person].is_marked)
    ]
    listed = ranked[: args.limit]
    held = _held_modules(snapshot, listed)
    people = [
        KeystonePerson(
            **vars(named(snapshot, one.person)),
            score=one.loss,
            orphaned=sum(it.breaks_as == "orphaned" for it in one.held),
            fragile=sum(it.breaks_as == "fragile" for it in one.held),
            dormant=sum(it.module.dormant for it in one.held if it.breaks_as),
            broken_already=sum(it.was_broken for it in one.held if it.breaks_as),
            modules=held[one.person],
        )
        for one in listed
    ]
    return Keystones(
        repo=context.scope(args.repo).name,
        people=people,
        total=len(ranked),
        occasional=len(everyone) - len(ranked),
        can_judge=can_judge(modules, snapshot.rules),
        unjudged=sum(is_unjudged(module, snapshot.rules) for module in modules),
    )


def _held_modules(snapshot: Snapshot, people: Sequence[Keystone]) -> dict[str, list[HeldModule]]:
    pairs = [
        (one.person, it.module.id)
        for one in people
        for it in one.held[:MODULES_EACH]
        if it.breaks_as or it.work >= MATTERS * one.held[0].work
    ]
    known = {(it.person, it.module): it for it in holdings(snapshot, known_pairs(snapshot, pairs))}
    files = snapshot.module_files.of([module for _, module in pairs])
    held: dict[str, list[HeldModule]] = {one.person: [] for one in people}
    for person, module in pairs:
        theirs = stake_of(files[module], [person]).files[:NAMED_FILES]
        held[person].append(HeldModule(**vars(known[person, module]), files=theirs))
    return held


class Overview(Data):
    org: str
    repos: list[str]
    changes: int
    people: int
    active_people: int
    modules: int
    tally: StatusCounts
    risks: list[Risk]
    """The few that matter most."""
    keystones: list[KeystonePerson]
    unjudged: int
    """Code modules with too little history for a verdict."""
    dormant: list[str]
    """Repositories whose code has not changed for most of a year."""


@tool(
    "overview",
    job=Job.RISK,
    words=PlainWords(
        reads="the overview",
        examples="""
        (give me|show me|can i get|i want) (an|a quick|the) (overview|summary|rundown|snapshot) (of
          the org|of our codebase|of everything|)
        how (are we|is the org|is the team|are things) (doing|looking) (overall|in general|)
        what is the (big picture|overall state|general situation|overall health|state of things|lay
          of the land)
        (summarise|summarize|describe) (the|our) (organisation|org|codebase|situation)
        how many (people|modules|repos|repositories|active contributors|changes|prs) (do we have|are
          there|do you track|are in the graph)
        (what|which) (repos|repositories|data) (do you|are you) (know about|cover|tracking|have)
        (org|company|team) (at a glance|stats|dashboard|health|status|summary)
        where do (we|things) stand (overall|today|)
        (high level|executive|top level) (view|summary|picture|numbers)
        i am new here (where do i start|catch me up|orient me)
        tell me about (the|this|our) (org|organisation|codebase)
        how (big|large|healthy) is (the|our) (org|codebase|organisation)
        how (fresh|recent|up to date) is (the|your) data
        give me the (short|30 second|one minute|quick) version (of where we stand|)
        (what|anything) (should i|do i need to) know (about the org|overall|at a high level)
        (brief|quick|general|overall) (status|health check|picture|state of play)
        what (have you got|do you know) (on|about) (us|our org|our code)
        what does (our|the) (org|engineering org|codebase) look like
        how (healthy|good|ok) are we (broadly|overall|in general|on the whole)
        (give me|what are) the (headlines|highlights|key numbers|basics|vitals)
        what (do you have|have you) (indexed|synced|loaded|read)
        what is the state of (the union|play|engineering|the code)
        (tl dr|summary|the gist|bottom line) (on|of) our (knowledge risk|bus factor situation|org)
        overview
        (status|summary|status update|sitrep|how are we)
        how many (active|) (engineers|people|contributors|modules|repos) do we have
        (how are we|are we) (doing|in good shape|ok) on (bus factor|knowledge risk|continuity)
          overall
        (bottom line|overall|in short|honestly) (are we ok|are we in good shape|how are we doing)
        give me the {t} (version|summary) of (where we stand|the org)
        """,
        cues=(
            "@overview @org status stand doing looking many how_big version land repos "
            "repositories data health healthy situation new_here vitals basics highlights "
            "indexed synced sitrep gist picture shape how_are_we state"
        ),
    ),
)
def overview(context: Context, args: Args) -> Overview:
    """The organisation at a glance: its size, its worst risks and its keystones."""
    snapshot, build = context.snapshot, context.snapshot.build
    scan = risk_scan(context, RiskScanArgs(limit=MOST_PRESSING))
    people = keystones(context, KeystonesArgs(limit=3)).people
    risks = [one for one in scan.modules if one.status != "healthy" or one.alone]
    risks = [one for one in risks if one.mark == "critical" or not one.supporting] or risks
    least = MATTERS * max((one.urgency for one in risks), default=0)
    return Overview(
        org=context.org.name,
        repos=[repo.name for repo in build.repos],
        changes=build.changes,
        people=build.people,
        active_people=sum(map(snapshot.is_active, snapshot.directory.people)),
        modules=build.modules,
        tally=scan.tally,
        risks=[one for one in risks if one.mark == "critical" or one.urgency >= least],
        keystones=[one for one in people if one.score >= MATTERS / 2 * people[0].score],
        unjudged=scan.unjudged,
        dormant=sorted({one.repo for one in snapshot.directory.modules.values() if one.dormant}),
    )
