"""If these people leave, what breaks, and who steps in?"""

from datetime import date
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.departures import (
    losses,
    to_hand_over,
    unjudged_holdings,
    without_history,
)
from keystone_graph.analysis.dependencies import dependent_counts
from keystone_graph.analysis.knowledge import agent_work, holdings, named
from keystone_graph.analysis.loss import NAMED_FILES, descriptions
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.risk import Status, can_judge, is_watched
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import AgentWork, Data, Holding, Model, ModuleMark, Named, Nothing
from keystone_graph.tools.catalog.declaration import (
    Args,
    Job,
    People,
    PlainWords,
    RepoFilter,
    Slot,
    tool,
)

SUCCESSORS_EACH = 3
MODULES_OF_AN_AREA = 20


class WhatIfArgs(Args):
    people: People
    repo: RepoFilter = None


class ModuleLoss(Model):
    module: str
    about: str | None
    """What its README, manifest or package comment says that it is."""
    supporting: bool
    """CI, scripts, examples, fakes or migrations."""
    loss: float
    """The work that will be needed in their files, in changes."""
    files: list[str]
    """The first few of theirs, the most needed first. Failing that, those they had a part in."""
    file_count: int
    """How many are theirs."""
    judged: bool
    """False if it has too little history for its status to be a verdict."""
    status: Status
    retained: float
    status_before: Status
    retained_before: float
    recent_changes: int
    """Changes within the pace window, 180 days by default."""
    dependents: int
    """Code modules that import it."""
    dormant: bool
    agents: AgentWork | None
    mark: ModuleMark
    leavers: list[Holding]
    also_leaving: list[Holding]
    """For a planner in private: others who are marked as leaving, and so are not counted on."""
    successors: list[Candidate]


class LoneHolder(Model):
    module: str
    retained: float
    holder: Named


class WhatIf(Data):
    people: list[Named]
    inactive_since: date | None
    """Set if all of them are inactive already, so that this is what did break."""
    losses: list[ModuleLoss]
    """Where they will be missed, whether or not it breaks: the largest first."""
    modules: list[ModuleLoss]
    """Those that end orphaned or fragile."""
    one_holder_left: list[LoneHolder]
    held: int
    """Modules of which they hold enough to matter, whether or not those break."""
    can_judge: bool
    """False if no module has enough history, so that an empty list is no all-clear."""
    unjudged: list[str]
    """Modules that are mostly theirs, but have too little history for a verdict."""
    without_history: list[str]
    """Code that no counted change has touched, so that anyone might be the one who knows it."""


@tool(
    "whatif {people} [in {repo}]",
    job=Job.RISK,
    words=PlainWords(
        reads="what breaks without {people}",
        cues=(
            "@leave @away @harm @impact @risk @depend @lone @key @busfactor if only goes go out"
            " off moved sits locked carrying"
        ),
        examples="""
        what (breaks|happens|is at risk|falls apart) if {p} (leaves|quits|resigns|goes)
        what if {p} (left|quit|goes|is gone) (tomorrow|{d}|)
        what if {p} and {p} (both|) (leave|go|left at the same time|walk out together)
        whatif {p}
        how (exposed|vulnerable|screwed) (are|would) we (if|when) {p} (goes|leaves|both go)
        how (bad|painful|big a deal) would it be (to lose|if we lost) {p}
        how much (trouble|danger) are we in (without|if we lose) {p}
        (suppose|imagine|say|assume) {p} (got hit by a bus|won the lottery|takes another job|moves
          to another team)
        if {p} (left|disappeared|retired) which (modules|areas|parts) would be (orphaned|at risk|in
          trouble|unowned)
        which (modules|areas|code) (depend|rely) on {p}
        what (depends|relies|rests|hinges) on {p} (alone|)
        how (dependent|reliant) are we on {p}
        how much do we (depend|rely|lean) on {p}
        (can|could) we (cope|survive|manage|get by) without {p}
        (can|could) we afford to lose {p}
        would we be (ok|fine|in trouble|alright) if {p} (left|was out for three months|went on
          sabbatical)
        what is the (impact|risk|fallout|cost|blast radius|damage) (of losing|if we lose) {p}
        (impact|consequences|effect) of {p} (leaving|s departure|s exit|resigning)
        what (do|would) we lose (with|without) {p}
        what knowledge (walks out the door|goes|leaves|disappears) with {p}
        {p} (just|) (resigned|gave notice|handed in notice|quit) what (breaks|now|does that mean for
          us|is the damage)
        {p} is (leaving|quitting|going on leave) {d} what (breaks|is affected|should i worry
          about|is at risk)
        {p} (might|may|could) (leave|quit|be leaving)
        {p} is (thinking about|considering) (leaving|an offer|moving on)
        i (heard|think|am worried) {p} is (interviewing|leaving|a flight risk) (how bad is
          that|should i worry|)
        (simulate|model|run the scenario of|play out) {p} (leaving|and {p} leaving|s departure)
        run a what if (on|for) {p}
        what (does|is it that) only {p} (know|understand|hold)
        what is {p} the only (person|one) (who knows|on|for)
        where is {p} (a single point of failure|the sole owner|the only expert)
        is {p} (a single point of failure|a bus factor risk|critical|irreplaceable|a key person)
        how (critical|important|essential|hard to replace) is {p} (to us|to {r}|)
        what (breaks|suffers|is orphaned) in {r} if {p} (leaves|goes)
        (would|will|does) {m} (survive|be ok|break|be orphaned) (if {p} left|without {p})
        what happens to {m} (if|when|after) {p} (leaves|goes|is gone)
        what (broke|did we lose|was orphaned) (when|after) {p} left
        would anything (break|be orphaned|be left unmaintained) if {p} (left|stopped
          contributing|were not here)
        take {p} out of the (picture|equation|team) (what is left|)
        if i (move|pull|reassign) {p} (to another project|off the team) what (suffers|gaps open up)
        what gaps (would|does) {p} leave (behind|)
        (losing|without|minus) {p} (how bad|what then|)
        where (are we|would we be) (exposed|thin|stuck) if {p} (is out|is not around|takes time off)
        what is our exposure (to|on) {p}
        {p} is (out|off|away|on vacation) {d} what (is uncovered|could go wrong|is exposed)
        what if {p} (goes|leaves) (too|as well)
        what would we be (stuck with|left with|unable to maintain) if {p} (walked|left|were gone)
        {p} (just told me|says|mentioned) {p} (has an offer|is leaving|wants to move on) how much
          would that hurt
        what is (riding|resting) on {p}
        how (big|large) a (hole|gap|loss) would {p} (leave|be)
        (worst case|scenario|hypothetically) {p} (and {p}|) (is gone|leave|quits)
        how much of ({r}|the codebase|{m}) (walks out|goes|leaves) with {p}
        how much (knowledge|code|context) (is locked up in|sits with|lives only in) {p} (s head|)
        what is {p} s (bus factor|footprint|blast radius|impact if {p} goes)
        (is|are) {p} (carrying|holding) (too much|anything alone|anything nobody else knows)
        what (stops|is left without an owner|goes unmaintained|becomes fragile) (if|once|when) {p}
          (stops|goes|retires|is reassigned)
        (tell me|show me) what (we would lose|would break|is at stake) (without|with) {p} (gone|)
        should i (worry|be worried|panic) (about|if) {p} (leaving|leaves)
        {p} is (off to|joining|moving to) (a competitor|another team|a startup) what is the
          (damage|exposure|fallout)
        (and|so|) what (would|will|does) (actually|really|then|) break (then|in that case|)
        what (is|would be) (our|the) (downside|exposure|damage|risk) (there|then|with {p})
        what (would|do) we lose
        how bad (would|is) (that|it) (be|)
        what happens (then|if {p} both go|if {p} does)
        {p} (gone|out|quits) {d} (go|what then|what happens)
        (pretend|hypothetically|let s say) {p} (is|were|was) (gone|{t}|not here)
        (could|can|would) {r} (keep going|carry on|manage) (with no|without) {p}
        what would it (mean|cost us|do to us) if {p} (left|went|moved on)
        how (much|many modules) would (break|be orphaned|we lose) (if {p} left|without {p})
        is there anything (that|) only {p} (knows|understands|can do)
        {p} (and {p}|) (is|are) (up for a transfer|being reassigned|rolling off) how (badly|hard)
          would {r} be hit
        (show me|what is|give me) the (damage|fallout|impact|exposure) (for|from|of) {p} (and {p}|)
        what (would|does|will) {p} s (departure|exit|leaving|absence) (mean|do|cost) (for {r}|to
          {m}|for us|)
        {p} (gets hit by a bus|wins the lottery|walks out|is poached) (go|then what|now what|)
        (a reorg|the reorg|management) is (pulling|moving|taking) {p} and {p} (onto|to|off) (another
          team|a new project|the {t}) (which|what) (code|modules) (ends up|is left) (with
          nobody|unowned|uncovered|with no one looking after it)
        (and|what) if {p} (goes with|follows|leaves with) {p}
        what (breaks|happens|is at risk) (for|in|on) ({g}|{r}) if {p} (leaves|quits|is out)
        what is our (exposure|risk) if {p} and {p} (leave|both quit|were poached)
        (and|what) if (we lose|we lost|we also lose) {p} (too|as well|on top of that|)
        {p} and {p} (out|away|gone|off) at the same time (ok|is that a problem|how bad|)
        what (would|will) (stall|stop|slow down|go unowned|be at risk|be in trouble) (without {p}|if
          {p} is out|if {p} stepped back)
        (walk|talk|take) me through (losing {p}|what happens if {p} leaves|a world without {p})
        how (exposed|fragile|risky|safe) (is|would) {r} (be|) (if {p} left|without {p}|to {p}
          leaving)
        (is|would) {r} (be|) (ok|fine|safe|in trouble|dead) (if {p} left|without {p})
        how (big|much of) a (risk|problem|deal) is (it if {p} leaves|{p} leaving|losing {p})
        what does {p} know that (others don t|nobody else does|no one else knows)
        what is our exposure if {p} (goes on leave|is out|takes a sabbatical)
        how much of {r} (lives|is|sits) (only|) in {p} s head
        (can|could) {r} keep (shipping|going|running) without {p}
        """,
    ),
)
def what_if_leaves(context: Context, args: WhatIfArgs) -> WhatIf:
    """What breaks if one person leaves, or several together, and who could step in."""
    snapshot, people = context.snapshot, context.people(args.people)
    leavers, scope = [person.id for person in people], context.scope(args.repo)
    lost = losses(snapshot, leavers, scope)
    listed = [loss for loss in lost if loss.shows]
    ids = [loss.module.id for loss in listed]
    held = iter(holdings(snapshot, [row for loss in listed for row in loss.rows]))
    successors = candidates_for(snapshot, ids, leavers, SUCCESSORS_EACH)
    dependents, about = dependent_counts(snapshot, ids), descriptions(snapshot, ids)
    rows = [
        ModuleLoss(
            module=loss.module.id,
            about=about.get(loss.module.id),
            supporting=loss.module.supporting,
            loss=loss.work,
            files=(loss.stake.files or loss.stake.shared)[:NAMED_FILES],
            file_count=len(loss.stake.files),
            judged=is_watched(loss.module, snapshot.rules),
            status=loss.after.status,
            retained=loss.after.retained,
            status_before=loss.before.status,
            retained_before=loss.before.retained,
            recent_changes=loss.module.recent,
            dependents=dependents[loss.module.id],
            dormant=loss.module.dormant,
            agents=agent_work(snapshot, [loss.module]),
            mark=loss.module.mark,
            also_leaving=holdings(snapshot, loss.also_leaving),
            leavers=[next(held) for _ in loss.rows],
            successors=successors[loss.module.id],
        )
        for loss in listed
    ]
    anyone_active = any(person.active for person in people)
    return WhatIf(
        people=[named(snapshot, person) for person in leavers],
        inactive_since=None if anyone_active else day_of(max(one.last for one in people)),
        losses=rows,
        modules=[row for row, loss in zip(rows, listed, strict=True) if loss.breaks],
        one_holder_left=[
            LoneHolder(
                module=loss.module.id,
                retained=loss.after.retained,
                holder=named(snapshot, loss.after.holders[0][0]),
            )
            for loss in lost
            if loss.is_held and loss.after.status == "single"
        ],
        held=sum(loss.is_held for loss in lost),
        unjudged=unjudged_holdings(snapshot, leavers, scope),
        without_history=without_history(snapshot, leavers, scope),
        can_judge=can_judge(context.modules_in(scope), snapshot.rules),
    )


class SuccessorsArgs(Args):
    people: People
    module: Annotated[str | None, Slot.MODULE] = None
    """Only this module. By default, where they would be missed, or else what they hold most of."""
    repo: RepoFilter = None
    each: int = Field(SUCCESSORS_EACH, ge=1, le=10)
    """How many to name for each module."""


class Successors(Data):
    people: list[Named]
    modules: list[str]
    candidates: list[Candidate]
    """Module by module, the best placed first."""


@tool(
    "successors {people} [{module}] [in {repo}]",
    job=Job.RISK,
    words=PlainWords(
        reads="who could take over from {people}",
        after={"people": "for from replace succeed after shadow if"},
        holder_stands_in=True,
        examples="""
        who (could|would|can|should) (take over|cover|step in|fill in|stand in) (for|from) {p}
        who (could|would|can) (replace|succeed|backfill|back up) {p}
        who (takes over|steps in|covers|picks up the slack) (if|when) {p} (leaves|goes|is
          away|quits)
        if {p} (leaves|left|is out) who (takes over|steps in|could cover|inherits the work|picks it
          up)
        {p} is (leaving|going on leave|out) {d} who (should|can) (take over|cover|pick up {p} work)
        who is {p} s (backup|successor|natural replacement|understudy|number two)
        (successors|replacements|backups|candidates|cover) for {p} (on {m}|in {r}|)
        who (could|should|can) (take|inherit|own|get|pick up) {m} (from|after|instead of) {p}
        who (could|should|would) (take over|inherit|pick up|take on) {m}
        who is best (placed|suited|positioned) to (take over|inherit|continue|carry on) {p} s
          (work|modules|areas)
        (find|suggest|name|recommend|give me|list) (a|some|three)
          (replacement|successor|backup|stand in) for {p}
        does {p} have a (backup|successor|second)
        is there (anyone|someone) (who could|ready to|able to) (replace|cover for|take over from|do
          the job of) {p}
        who (could|can) fill {p} s shoes
        who (should|do|would) (we|i) (train|groom|line up|cross train|ramp up) (to replace|as backup
          for|behind) {p}
        who (do|should) (we|i) (hand|give|pass|assign) {p} s (work|modules|responsibilities|stuff)
          to
        who (gets|inherits|absorbs) {p} s (code|areas|work)
        who else (could|can) do what {p} does
        who is next in line (after {p}|for {m})
        who (would|could) (cover|step in|take over|pick it up|step up)
        who (can|will) (hold the fort|keep things running|look after {m}) while {p} is (away|out|on
          holiday)
        (could|can) {p} (take over from|cover for|replace) {p}
        who would (own|maintain|carry) {m} if {p} (left|goes)
        who (do we turn to|do we fall back on|is the fallback) (without|after|for) {p}
        i need (someone|somebody) to (cover|replace|take over from) {p}
        any (replacements|successors|backups)
        who are the (best|likely|possible) (candidates|people) to (succeed|replace) {p}
        who (takes|could take) the (reins|baton) from {p}
        who (should|could) (shadow|pair with|learn from|apprentice with) {p} (on {m}|)
        who (knows enough|is close enough|has enough context) to (take over|step in|cover) (from
          {p}|for {p}|{m})
        who is (closest|nearest|most ready) to (being able to replace|replacing|taking over from)
          {p}
        where (would|should) {p} s (work|modules) (go|land)
        (with|once) {p} (gone|out|away) who (runs|owns|handles|looks after|keeps up) ({m}|{p} areas)
        who (else|) (could|can) (handle|run|do|own) {p} s (areas|work|job|modules|part)
        (could|can) (anyone|someone) (else|) (take over|cover|pick up) ({m}|{p} s work) (if {p}
          left|)
        who (should|would) (be|become) the (new|next) (owner|maintainer) (of {m}|) (after|when we
          lose|instead of) {p}
        who (picks|would pick|takes|could take) (that|it|those|this) (up|over|on)
        (and|so) who (steps in|covers|takes over|do we have|is the backup) (then|)
        {p} (can t|cannot|won t) work on ({m}|{r}) anymore who (do i put on it|takes it|can)
        if {p} (is unavailable|is out|goes) who is (plan b|the fallback|next)
        who (else|) (could|should|can) (learn|grow into|be trained on|ramp up on) ({m}|it)
        who (would|could) (fill|close|plug) the (gap|hole) (if {p} left|{p} leaves behind)
        (who|which engineers) (would|should) (you|i) (pick|choose|recommend|tap) to
          (replace|follow|succeed|cover) {p}
        (what are|show me) (the|our|my) (succession|backup|replacement|cover) (options|candidates)
          for {p}
        (need|i need|we need|looking for) (someone|a person|a new owner) to (own|run|maintain|take)
          {m} (after|from) {p} (ideas|)
        who (could|can|should) (take over|cover) {p} s {m} (work|code|stuff)
        who (takes|gets|would get) {p} s (stuff|work|modules) in {r}
        is {p} (ready|able|a good fit) to (take over|replace|cover) (from {p}|{m})
        who (backs up|covers for|is the backup for|stands in for) {p}
        (best person|who is best|who) to take {m} (off|from) {p} (s plate|plate|)
        (besides|apart from|other than) {p} who could (run|own|lead) ({m}|{r})
        """,
    ),
)
def successors(context: Context, args: SuccessorsArgs) -> Successors | Nothing:
    """Who could take over from someone, module by module, with the reasons."""
    snapshot = context.snapshot
    people = [named(snapshot, person.id) for person in context.people(args.people)]
    leavers = [one.person for one in people]
    if args.module:
        inside = sorted(context.area(args.module).modules, key=lambda module: module.order)
        modules = [module.id for module in inside[:MODULES_OF_AN_AREA]]
    else:
        lost = losses(snapshot, leavers, context.scope(args.repo))
        modules = [loss.module.id for loss in to_hand_over(lost) or lost]
    if not modules:
        return Nothing(
            reason=f"No module depends on {' and '.join(one.name for one in people)}: they hold "
            f"under {snapshot.rules.leaver_share:.0%} of each. Name a module to see who knows it."
        )
    found = candidates_for(snapshot, modules, leavers, args.each)
    candidates = [candidate for module in modules for candidate in found[module]]
    return Successors(people=people, modules=modules, candidates=candidates)
