"""Reads an answer the way an agent would."""


def text_of(answer):
    return "\n".join(answer["grid"])


def shape_at(answer, x, y):
    """The entry of `colours` for the symbol at a point, on a board whose text adds no rows."""
    row_height = 10 if len(answer["grid"]) * 15 > answer["height"] + 20 else 20
    symbol = answer["grid"][int(y // row_height)].ljust(72)[int(x // 10)]
    return next((entry for entry in answer["colours"] if symbol in entry.get("symbol", "")), None)


def text_entry(answer, text):
    return next(entry for entry in answer["colours"] if text in entry.get("texts", ()))


def control(answer, action):
    return next(entry for entry in answer["controls"] if entry["action"] == action)
