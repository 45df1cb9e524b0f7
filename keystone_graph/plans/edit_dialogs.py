"""A small form for each edit of a plan, so that nobody has to type an id."""

from dataclasses import dataclass

from keystone_graph.analysis.context import Context
from keystone_graph.base.dialogs import MOST_OPTIONS, Dialog, Input
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call, Choice
from keystone_graph.base.text import shorten
from keystone_graph.memory.plan_store import task_of
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.decisions import best_taker, successors_in
from keystone_graph.plans.handover.dialogs import module_choices, people_choices
from keystone_graph.plans.handover.new_risks import losses_in
from keystone_graph.plans.handover.overview import omitted_from
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import modules_in


@dataclass
class EditDialogs:
    context: Context
    plan: Plan
    task: str | None  # to begin with
    module: str | None

    def of(self, change: str) -> Dialog:
        return {
            "reassign": self._reassign,
            "duty": self._duty,
            "area": self._area,
            "drop": lambda: self._one_task("Drop a task", "Drop", "drop_task", self._unfinished()),
            "drop-area": self._drop_area,
            "keep": lambda: self._one_task(
                "Put a task back", "Put it in", "keep_task", self._left_out()
            ),
            "done": lambda: self._one_task(
                "Mark as done", "It is done", "finish_task", self._unfinished()
            ),
            "day": self._day,
            "report": self._report,
        }[change]()

    def _reassign(self) -> Dialog:
        dialog = self._one_task("Reassign a task", "Reassign", "swap_successor", self._unfinished())
        dialog.intro = "With a pairing, that successor's other tasks in the module go along."
        dialog.inputs[0].refills = True
        taker = None
        if task := task_of(self.plan, self.task or ""):
            taker = self._taker(task.module, but=task.successor, is_takeover=task.is_takeover)
        dialog.inputs.append(self._person("To", taker))
        return dialog

    def _duty(self) -> Dialog:
        inputs = [
            Input(name="text", label="What is to be done", kind="text"),
            self._person("Who takes it", None),
            Input(
                name="day",
                label="By",
                kind="day",
                hint="By default, the plan's end.",
                optional=True,
            ),
        ]
        return self._dialog("Add a duty", "Add", "add_task", inputs)

    def _area(self) -> Dialog:
        snapshot = self.context.snapshot
        at_risk = [loss.module.id for loss in losses_in(snapshot, self.plan)]
        every = sorted(snapshot.directory.modules.values(), key=lambda module: module.order)
        ids = [
            *filter(None, [self.module]),
            *modules_in(self.context.snapshot, self.plan),
            *at_risk,
            *(one.id for one in every),
        ]
        options = module_choices([*dict.fromkeys(ids)])
        chosen = options[: bool(self.module)]
        taker = self.module and self._taker(self.module, but=None, is_takeover=True)
        inputs = [
            Input(
                name="module",
                label="Area",
                kind="choice",
                options=options,
                chosen=chosen,
                refills=True,
            ),
            self._person("Who takes it", taker),
        ]
        return self._dialog("Give someone an area", "Give", "add_module", inputs)

    def _drop_area(self) -> Dialog:
        area = Input(
            name="module",
            label="Area",
            kind="choice",
            options=module_choices(modules_in(self.context.snapshot, self.plan)),
        )
        dialog = self._dialog("Drop an area", "Drop", "drop_module", [area])
        dialog.intro = "Its tasks and its unanswered questions go with it."
        return dialog

    def _day(self) -> Dialog:
        is_last_day = bool(
            self.plan.leavers and self.plan.last_day and self.plan.last_day >= self.plan.due
        )
        day = Input(
            name="day",
            label="Last day" if is_last_day else "End",
            kind="day",
            value=str(self.plan.due),
        )
        dialog = self._dialog("Move the day", "Move", "extend_plan", [day])
        dialog.intro = "What is not done gets a new week."
        dialog.call.args["last_day"] = is_last_day
        return dialog

    def _report(self) -> Dialog:
        channel = Input(name="channel", label="Weekly progress goes to", kind="channel")
        is_proposed = self.plan.state == "proposed"
        dialog = self._dialog(
            "Report to a channel", "Adopt" if is_proposed else "Change", "adopt_plan", [channel]
        )
        if is_proposed:  # as the card's own button does
            dialog.call.args |= {
                "tell": True,
                "interview": bool(self.plan.leavers),
                "revision": self.plan.revision,
            }
        if self.plan.leavers and not self.plan.announced:
            dialog.intro = (
                "It sees only the pairings, with no date, until you announce the handover."
            )
        return dialog

    def _dialog(self, title: str, submit: str, tool: str, inputs: list[Input]) -> Dialog:
        if any(one.kind == "choice" and not one.options for one in inputs):
            raise KeystoneError(f"{self.plan.id} has nothing to choose from for that.")
        call = Call(tool=tool, args={"plan": self.plan.id})
        return Dialog(title=title, inputs=inputs, submit=submit, call=call)

    def _one_task(self, title: str, submit: str, tool: str, options: list[Choice]) -> Dialog:
        chosen = [one for one in options if one.id == (self.task or "").upper()]
        options = [*chosen, *(one for one in options if one not in chosen)][:MOST_OPTIONS]
        task = Input(name="task", label="Task", kind="choice", options=options, chosen=chosen)
        dialog = self._dialog(title, submit, tool, [task])
        dialog.call.args = {}
        return dialog

    def _person(self, label: str, person: str | None) -> Input:
        chosen = people_choices(self.context.snapshot, [person] if person else [])
        return Input(name="person", label=label, kind="person", chosen=chosen)

    def _taker(self, module: str, but: str | None, *, is_takeover: bool) -> str | None:
        among = [person for person in successors_in(self.plan) if person != but]
        return best_taker(self.context.snapshot, self.plan, module, among, is_takeover=is_takeover)

    def _unfinished(self) -> list[Choice]:
        tasks = progress_of(self.context.snapshot, self.plan).tasks
        return [
            _choice(
                one.task,
                one.successor.name if one.is_received else "Nobody",
                one.title if kind_of(one).is_typed or not one.module else kind_of(one).noun,
                one.module,
            )
            for one in sorted(tasks, key=lambda one: (not kind_of(one).is_typed, not one.is_late))
            if one.status != "done"
        ]

    def _left_out(self) -> list[Choice]:
        return [_choice(one.task, one.why, one.what, one.module) for one in omitted_from(self.plan)]


def _choice(task: str, who: str, what: str, module: str) -> Choice:
    """The end of a path says more than its start."""
    where = f", {'…' * (len(module) > 36)}{module[-36:]}" if module else ""
    return Choice(id=task, label=f"{shorten(who, 22)}: {what}{where}")
