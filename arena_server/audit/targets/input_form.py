"""Enters a move's input in the page's form, through the controls that a person has."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.sync_api import Locator, Page

_PLACE_OF = "(options, value) => options.findIndex((option) => option.value === JSON.stringify(value))"


def form_of(page: "Page") -> "Locator":
    return page.get_by_role("form", name="Your move")


def enter(form: "Locator", schema: dict[str, Any], value: Any, path: str = "") -> None:
    """Into a form that holds nothing from before."""
    field = form.locator(f'[data-path="{path}"]')
    field.wait_for()
    cards, options = field.locator(":scope > .row > .pick input"), field.locator(":scope > select > option")
    if cards.count():
        for one in [value] if "enum" in schema else value:
            cards.nth(cards.evaluate_all(_PLACE_OF, one)).check()
    elif options.count():
        field.locator("select").select_option(index=options.evaluate_all(_PLACE_OF, value))
    elif isinstance(value, dict):
        for place, (name, part) in enumerate(schema["properties"].items()):
            enter(form, part, value[name], f"{path}/{place}")
    elif isinstance(value, list):
        for place, item in enumerate(value):
            if place >= schema.get("minItems", 0):
                field.locator(":scope > .row").get_by_role("button", name="Add one").click()
            enter(form, schema["items"], item, f"{path}/{place}")
    elif isinstance(value, bool):
        field.get_by_role("checkbox").set_checked(value)
    else:
        field.locator("input, textarea").first.fill(str(value))
