"""A modal as its user fills it in: by what it shows, and never by an id."""

from tests.support.block_kit import check_options

_STATE = {
    "plain_text_input": ("value", "initial_value"),
    "number_input": ("value", "initial_value"),
    "datepicker": ("selected_date", "initial_date"),
    "users_select": ("selected_user", "initial_user"),
    "conversations_select": ("selected_conversation", "initial_conversation"),
    "static_select": ("selected_option", "initial_option"),
    "external_select": ("selected_option", "initial_option"),
    "multi_static_select": ("selected_options", "initial_options"),
    "multi_external_select": ("selected_options", "initial_options"),
}


class OpenForm:
    def __init__(self, office, user, view):
        self._office, self._slack, self._user, self.view = office, office.slack, user, view
        self.errors = {}  # by label

    @property
    def inputs(self):
        return {one["label"]["text"]: one for one in self.view["blocks"] if one["type"] == "input"}

    def shows(self, label):
        value = self._value(self.inputs[label])
        if isinstance(value, list):
            return [one["text"]["text"] for one in value]
        return value["text"]["text"] if isinstance(value, dict) else value

    def enter(self, label, *said):
        """For a picker, each of `said` is a part of an option's words."""
        block = self.inputs[label]
        key, value = _STATE[block["element"]["type"]][0], said[0] if said else None
        if key.startswith("selected_option"):
            picked = [self._option(block, words) for words in said]
            value = picked if key.endswith("s") else picked[0]
        self.view.setdefault("entered", {})[block["block_id"]] = value
        if block.get("dispatch_action"):
            action = {"type": block["element"]["type"], "block_id": block["block_id"], key: value}
            view = self.view | {"state": {"values": self._values()}}
            id = block["element"]["action_id"]
            self._office.do(self._slack.block_action(self._user, id, view=view, **action))
        return self

    def submit(self):
        for label, block in self.inputs.items():
            assert block.get("optional") or self._value(block), f"Slack asks for {label}"
        payload = self._slack.view_submission(self._user, self.view, self._values())
        seen = self._office.do(payload, on_ack=lambda ack: self._slack.submit(self.view, ack))
        errors = (seen.ack.body or {}).get("errors", {})
        blocks = self.inputs.items()
        self.errors = {
            label: errors[one["block_id"]] for label, one in blocks if one["block_id"] in errors
        }
        return seen

    def _option(self, block, words):
        options = block["element"].get("options")
        if options is None:
            id = block["element"]["action_id"]
            asked = self._slack.block_suggestion(self._user, id, words, view=self.view)
            answer = self._office.do(asked).ack.body
            check_options(answer)
            options = answer["options"]
        return next(one for one in options if words.lower() in one["text"]["text"].lower())

    def _value(self, block):
        initial = block["element"].get(_STATE[block["element"]["type"]][1])
        return self.view.get("entered", {}).get(block["block_id"], initial)

    def _values(self):
        return {
            block["block_id"]: {
                element["action_id"]: {"type": kind, _STATE[kind][0]: self._value(block)}
            }
            for block in self.inputs.values()
            for element, kind in [(block["element"], block["element"]["type"])]
        }
