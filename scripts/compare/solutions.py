"""The 40 MiniWoB++ tasks, and the steps that solve each. One yield is one reply of the model."""

import re
from collections.abc import Iterator
from datetime import datetime

from scripted import FIELD, Action, Control, Page, Solution

Steps = Iterator[list[Action]]


def click(control: Control) -> Action:
    return Action("click", control)


def press(page: Page, name: str = "Submit") -> Action:
    return click(page.named(name, "button")[0])


def submit(page: Page, text: str) -> list[Action]:
    return [Action("type", page.all(FIELD)[-1], text), press(page)]


def quoted(page: Page) -> str:
    return page.asks(r'"\s*(.*?)\s*"')[0]


def ordinal(page: Page) -> int:
    return int(page.asks(r"(\d+)(?:st|nd|rd|th)")[0]) - 1


def click_quoted(page: Page) -> Steps:
    name = "Close" if "dialog" in page.task and quoted(page) == "x" else quoted(page)
    yield [click(page.named(name)[-1])]


def click_buttons(page: Page) -> Steps:
    yield [press(page, name) for name in re.findall("ONE|TWO", page.task)]


def click_tab(page: Page) -> Steps:
    yield [click(page.named(page.asks(r"(Tab #\d)")[0])[-1])]


def click_widget(page: Page) -> Steps:
    kind = {"text": "textbox|type=text", "textarea": "textbox|textarea"}.get(quoted(page), quoted(page))
    yield [click(page.all(kind)[0])]


def focus_field(page: Page) -> Steps:
    yield [click(page.all(FIELD)[ordinal(page)])]


def tick(page: Page) -> Steps:
    names = page.asks("Select (.*) and click")[0].split(", ")
    yield [click(page.named(name, "checkbox|radio")[0]) for name in names if name != "nothing"] + [press(page)]


def choose(page: Page) -> Steps:
    yield [Action("select", page.all("combobox|listbox|select")[0], page.asks("Select (.*) from")[0]), press(page)]


def choose_date(page: Page) -> Steps:
    yield [click(page.all(FIELD)[0])]
    yield [click(page.named(str(int(page.asks(r"/(\d+)/")[0])))[-1])]
    yield [press(page)]


def expand(page: Page) -> Steps:
    yield [click(page.all("tab")[0])]
    yield [press(page)]


def search_sections(page: Page) -> Steps:
    for name in dict.fromkeys(re.findall(r"(?:Tab|Section) #\d+", page.text)):
        if page.named(quoted(page)):
            break
        yield [click(page.named(name)[-1])]
    yield [click(page.named(quoted(page))[0])]


def descend_menu(page: Page) -> Steps:
    *menus, item = page.asks("Select (.*)")[0].split(">")
    for menu in menus:
        yield [Action("hover", page.named(menu)[0])]
    yield [click(page.named(item)[0])]


def copy(page: Page) -> Steps:
    yield submit(page, page.all(FIELD)[ordinal(page) if re.search(r"\d", page.task) else 0].value)


def last_word(page: Page) -> Steps:
    yield submit(page, page.all(FIELD)[0].value.split()[-1].strip(".,"))


def nth_word(page: Page) -> Steps:
    words = page.shows(r'Submit\\?"\."?\s+(?:\[\d+\] \w+ ")?(.*)')[0].split()
    yield submit(page, words[-1 if "last word" in page.task else ordinal(page)].strip('.,"'))


def enter_quoted(page: Page) -> Steps:
    text = quoted(page)
    yield submit(page, text.upper() if "upper case" in page.task else text.lower() if "lower case" in page.task else text)


def enter_date(page: Page) -> Steps:
    yield submit(page, datetime.strptime(page.asks(r"(\d+/\d+/\d+)")[0], "%m/%d/%Y").strftime("%Y-%m-%d"))


def enter_time(page: Page) -> Steps:
    yield submit(page, datetime.strptime(page.asks(r"(\d+:\d+ [AP]M)")[0], "%I:%M %p").strftime("%H:%M"))


def spin(page: Page) -> Steps:
    number = int(page.asks(r"(-?\d+)")[0])
    up, down, *_ = page.all("button")
    yield [click(up if number > 0 else down)] * abs(number) + [press(page)]


def algebra(page: Page) -> Steps:
    left, sign, right, total = page.shows(r"(\w+) ([+-]) (\w+) = (-?\d+)")
    by = 1 if sign == "+" else -1
    yield submit(page, str(int(total) - by * int(right) if left == "x" else by * (int(total) - int(left))))


def arithmetic(page: Page) -> Steps:
    left, sign, right = page.shows(r"(\d+) ([-+x]) (\d+) =")
    a, b = int(left), int(right)
    yield submit(page, str({"+": a + b, "-": a - b, "x": a * b}[sign]))


def cell(page: Page, key: str) -> str:
    return page.shows(rf"(?m)^\s*{key}(?: \| |\n\s*\[\d+\]<td />\s*)(.*)")[0]


def read_cell(page: Page) -> Steps:
    yield submit(page, cell(page, page.asks("value of (.*) into")[0]))


def read_cells(page: Page) -> Steps:
    labels = [(field, field.name or re.findall(r"(\w[\w ]+):", field.before)[-1]) for field in page.all(FIELD)]
    yield [Action("type", field, cell(page, label)) for field, label in labels] + [press(page)]


def search_movies(page: Page) -> Steps:
    values = zip(("genre", "director", "year|date"), page.asks(r"for (.*) movies directed by (.*) from year (\d+)"), strict=True)
    yield [Action("type", page.field(label), value) for label, value in values] + [click(page.controls[-1])]


def search_results(page: Page) -> Steps:
    yield [Action("type", page.all(FIELD)[0], quoted(page)), press(page, "Search")]
    if number := ordinal(page) // 3:
        yield [click(page.named(str(number + 1))[-1])]
    yield [click(page.all("link|a")[ordinal(page) % 3])]


def autocomplete(page: Page) -> Steps:
    start, *end = re.findall('"(.*?)"', page.task)
    yield [Action("type", page.all(FIELD)[0], start)]
    yield [click([c for c in page.controls if c.name.startswith(start) and c.name.endswith("".join(end))][0])]
    yield [press(page)]


def delete_email(page: Page) -> Steps:
    yield [click([c for c in page.after(page.asks(r"by (\w+)")[0]) if c.name == "trash"][0])]


def reply_to_email(page: Page) -> Steps:
    yield [click(page.named(page.asks(r"by (\w+)")[0])[-1])]
    yield [click(page.named("Reply")[0])]
    yield [Action("type", page.all(FIELD)[0], quoted(page)), click([c for c in page.controls if "send" in c.name + c.kind][0])]


def act_on_post(page: Page) -> Steps:
    icons, wanted = page.after(page.asks(r"(@\w+)")[0]), quoted(page)
    in_menu = wanted not in ("Reply", "Retweet", "Like")
    yield [click([c for c in icons if c.name == ("more" if in_menu else wanted.lower())][0])]
    yield [click([c for c in page.controls if c.name.startswith(wanted)][0])]


OPEN: dict[str, Solution] = {
    "choose-date-easy": choose_date,
    "choose-list": choose,
    "click-checkboxes": tick,
    "click-collapsible": expand,
    "click-dialog": click_quoted,
    "click-link": click_quoted,
    "click-menu": descend_menu,
    "click-scroll-list": choose,
    "click-tab-2": search_sections,
    "click-widget": click_widget,
    "copy-paste": copy,
    "email-inbox-delete": delete_email,
    "enter-date": enter_date,
    "multi-layouts": search_movies,
    "navigate-tree": click_quoted,
    "read-table": read_cell,
    "search-engine": search_results,
    "simple-algebra": algebra,
    "social-media": act_on_post,
    "use-spinner": spin,
}

# Change nothing in yoke for the sake of these.
HELD_OUT: dict[str, Solution] = {
    "click-button": click_quoted,
    "click-button-sequence": click_buttons,
    "click-checkboxes-large": tick,
    "click-collapsible-2": search_sections,
    "click-dialog-2": click_quoted,
    "click-option": tick,
    "click-tab": click_tab,
    "click-test-2": click_buttons,
    "copy-paste-2": copy,
    "email-inbox-reply": reply_to_email,
    "enter-text": enter_quoted,
    "enter-text-2": enter_quoted,
    "enter-time": enter_time,
    "find-word": nth_word,
    "focus-text-2": focus_field,
    "multi-orderings": search_movies,
    "read-table-2": read_cells,
    "scroll-text": last_word,
    "simple-arithmetic": arithmetic,
    "use-autocomplete": autocomplete,
}
