"""Rebuilds a value from its differences, as the manual tells an agent to."""

import json


def applied(value, entry):
    value = json.loads(json.dumps(value))

    def place(path):
        holder, keys = value, [key.replace("~1", "/").replace("~0", "~") for key in path.split("/")]
        for key in keys[:-1]:
            holder = holder[int(key) if isinstance(holder, list) else key]
        return holder, int(keys[-1]) if isinstance(holder, list) else keys[-1]

    for holder, key in map(place, entry.get("unset", ())):
        del holder[key]
    for path, new in entry.get("set", {}).items():
        holder, key = place(path)
        holder[key] = new
    for path, splices in entry.get("splice", {}).items():
        holder, key = place(path)
        for start, count, items in splices:
            holder[key] = holder[key][:start] + items + holder[key][start + count :]
    for path, items in entry.get("append", {}).items():
        holder, key = place(path)
        holder[key] = holder[key] + items
    return value
