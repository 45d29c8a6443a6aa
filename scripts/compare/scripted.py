"""A stand-in for a model: it follows a solution, and knows the page only from the agent's prompt."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from stage import Json, Model

MOST_ACTIONS = 5  # browser-use's limit for one reply
FIELD = r"textbox|date|time|spinbutton|textarea|input(?!.*type=(checkbox|radio))"


@dataclass
class Control:
    ref: int
    kind: str  # yoke's role, or browser-use's tag with its attributes
    name: str
    value: str
    before: str  # the text since the control before


@dataclass
class Action:
    verb: Literal["click", "hover", "type", "select"]
    control: Control
    text: str = ""


@dataclass
class Page:
    """What the model has been shown, the latest first. A lookup that fails raises LookupError."""

    task: str
    text: str
    controls: list[Control]

    def asks(self, pattern: str) -> tuple[str, ...]:
        return groups(pattern, self.task)

    def shows(self, pattern: str) -> tuple[str, ...]:
        return groups(pattern, self.text)

    def all(self, kind: str) -> list[Control]:
        return [control for control in self.controls if re.search(rf"\b({kind})\b", control.kind)]

    def named(self, name: str, kind: str = r"\w+") -> list[Control]:
        return [control for control in self.all(kind) if control.name == name]

    def field(self, label: str) -> Control:
        return [field for field in self.all(FIELD) if re.search(label, field.name or field.before, re.I)][0]

    def after(self, text: str) -> list[Control]:
        """The controls from the last place that starts with text."""
        starts = [i for i, c in enumerate(self.controls) if c.name.startswith(text) or text in c.before]
        return self.controls[starts[-1] :]


Solution = Callable[[Page], Iterator[list[Action]]]


def groups(pattern: str, text: str) -> tuple[str, ...]:
    if found := re.search(pattern, text):
        return found.groups()
    raise LookupError(pattern)


def see_yoke(page: Page, messages: list[Json]) -> None:
    view = messages[-1]["content"].split("The browser shows:")[-1]
    if results := [m["content"] for m in messages if m["role"] == "tool"]:
        view = results[-1]
    parts = re.split(r'\[(\d+)\] (\w+)(?: ("(?:[^"\\]|\\.)*"))?(?: = ("(?:[^"\\]|\\.)*"))?', view)
    shown = [
        Control(int(parts[i]), parts[i + 1], json.loads(parts[i + 2] or '""'), json.loads(parts[i + 3] or '""'), parts[i - 1])
        for i in range(1, len(parts), 5)
    ]
    # A result tells only what changed, so earlier controls stay known.
    page.controls = shown + [old for old in page.controls if old.ref not in {new.ref for new in shown}]
    page.text = view + "\n" + page.text


def see_browser_use(page: Page, messages: list[Json]) -> None:
    page.text = messages[-1]["content"].split("Interactive elements")[-1].split("[End of page]")[0]
    parts = re.split(r"\[(\d+)\]<(.*?) ?/>.*((?:\n\t+[^\[|*\t].*)*)", page.text)
    page.controls = []
    for i in range(1, len(parts), 4):
        title, value = (re.search(rf"{name}=(.*?)(?: \w+=|$)", parts[i + 1]) for name in ("title", "value"))
        name = parts[i + 2].strip() or (title[1] if title else "")
        page.controls.append(Control(int(parts[i]), parts[i + 1], name, value[1] if value else "", parts[i - 1]))


def tell_yoke(actions: list[Action]) -> Json:
    calls = []
    for action in actions:
        rest: dict[str, Json] = {"type": {"text": action.text}, "select": {"values": [action.text]}}
        calls.append({"function": {"name": action.verb, "arguments": {"ref": action.control.ref} | rest.get(action.verb, {})}})
    return {"content": "" if calls else "No more steps.", "tool_calls": calls}


def tell_browser_use(actions: list[Action]) -> Json:
    verbs = {"click": "click", "type": "input", "select": "select_dropdown"}
    actions = [action for action in actions if action.verb in verbs]  # It has no hover.
    steps: list[Json] = [{verbs[a.verb]: {"index": a.control.ref} | ({} if a.verb == "click" else {"text": a.text})} for a in actions]
    return {"content": json.dumps({"memory": "", "action": steps or [{"done": {"text": "No more steps.", "success": False}}]})}


def following(solution: Solution, for_yoke: bool, count: Callable[[str], int]) -> Model:
    see, tell = (see_yoke, tell_yoke) if for_yoke else (see_browser_use, tell_browser_use)
    page = Page("", "", [])
    replies = (step[i : i + MOST_ACTIONS] for step in solution(page) for i in range(0, len(step), MOST_ACTIONS))

    def answer(route: str, request: Json) -> Json:
        if route != "/api/chat":
            return {"capabilities": ["completion", "tools"]}
        messages = request["messages"]
        said = "\n".join(message.get("content", "") for message in messages if message["role"] != "system")
        page.task = groups(r"(?:Task: |<user_request>\n)(.*)", said)[0]
        see(page, messages)
        try:
            actions = next(replies, [])
        except LookupError:
            actions = []
        calls = [call["function"] for message in messages for call in message.get("tool_calls", [])]
        prompt = "".join(message.get("content", "") for message in messages)
        prompt += json.dumps(request.get("tools", []) + calls, separators=(",", ":"))
        return {"done": True, "prompt_eval_count": count(prompt), "message": {"role": "assistant"} | tell(actions)}

    return answer
