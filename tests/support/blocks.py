"""Configuration as data, written out in either syntax."""

import json
from typing import NamedTuple


class Reference(str):
    """An expression that stands bare in native syntax, and in quotes in JSON."""


class Block(NamedTuple):
    header: tuple[str, ...]  # the type, then the labels
    arguments: dict
    blocks: tuple["Block", ...] = ()


def render(name, blocks):
    """The text of the file `name`."""
    if name.endswith(".json"):
        return json.dumps(_json_body({}, blocks), indent=2) + "\n"
    return "\n".join("".join(f"{line}\n" for line in _native(block)) for block in blocks)


def _native(block):
    kind, *labels = block.header
    lines = _assignments(block.arguments) + [
        line for inner in block.blocks for line in _native(inner)
    ]
    return _braced(" ".join([kind, *map(json.dumps, labels)]), lines)


def _assignments(arguments):
    lines = []
    for name, value in arguments.items():
        if isinstance(value, dict):
            lines += _braced(f"{name} =", _assignments(value))
        else:
            lines.append(f"{name} = {value if isinstance(value, Reference) else json.dumps(value)}")
    return lines


def _braced(head, lines):
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"] if lines else [f"{head} {{}}"]


def _json_body(arguments, blocks):
    body = dict(arguments)
    for block in blocks:
        *outer, last = block.header
        holder = body
        for key in outer:
            holder = holder.setdefault(key, {})
        own = _json_body(block.arguments, block.blocks)
        if last in holder:
            earlier = holder[last]
            own = [*earlier, own] if isinstance(earlier, list) else [earlier, own]
        holder[last] = own
    return body
