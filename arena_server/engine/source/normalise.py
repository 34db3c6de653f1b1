"""Turns a source as people and models send it into a plain script. Code stays on the line where it was written."""

import re

from tree_sitter import Node

from arena_server.engine.source.syntax import Edit, apply_edits, parse, text_of, top_level_names

_FENCED_BLOCK = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>\w*)[^\n`]*\n(?P<code>.*?)(?:(?P=fence)[`~]*[ \t]*$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_NAMED_EXPORT = re.compile(r"(?:module\.)?exports\.(\w+)")
_REQUIRED = {"init", "legal_actions", "observe", "step", "render"}
_MEMBER_LINE = re.compile(rf"^(?:export )?(?:function|const) (?:meta|{'|'.join(_REQUIRED)}) ?[(=]", re.MULTILINE)
_LANGUAGES = ("", "js", "javascript", "mjs", "cjs", "node", "jsx", "ts", "typescript")


def tidy(source: str) -> str:
    text = source.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = _unfence(text)
    if text.startswith("#!"):
        text = "//" + text[2:]
    return _unexport(text)


def _unfence(text: str) -> str:
    blocks = [block for block in _FENCED_BLOCK.finditer(text) if block["language"].lower() in _LANGUAGES]
    program = parse(text.encode())
    # A fence is also valid JavaScript (three template strings), and a script may hold one in a comment.
    if not blocks or (not program.has_error and top_level_names(program)):
        return text
    if _MEMBER_LINE.search(_FENCED_BLOCK.sub("", text)):  # Such a script, with a syntax error.
        return text
    names = {block["code"]: top_level_names(parse(block["code"].encode())) for block in blocks}
    whole = [code for code, declared in names.items() if declared >= _REQUIRED]
    # Beside a whole game, other blocks are examples of its use. `meta` is the one thing that it can lack.
    if whole:
        apart = [code for code, declared in names.items() if "meta" in declared - names[whole[-1]]]
        return "\n".join([*apart[-1:], whole[-1]])
    return "\n".join([code for code, declared in names.items() if declared] or [blocks[0]["code"]])


def _unexport(text: str) -> str:
    source = text.encode()
    program = parse(source)
    declared = top_level_names(program)
    edits = []
    for statement in program.named_children:
        edit = _without_export(statement, declared)
        # A statement with a syntax error is never dropped, since it may have taken in those after it.
        if edit and not (statement.has_error and edit.end == statement.end_byte):
            edits.append(Edit(edit.start, edit.end, edit.text + b"\n" * source.count(b"\n", edit.start, edit.end)))
    return apply_edits(source, edits)


def _without_export(statement: Node, declared: set[str]) -> Edit | None:
    start = statement.start_byte
    if statement.type == "export_statement":
        if declaration := statement.child_by_field_name("declaration"):
            return Edit(start, declaration.start_byte, b"")
        value = statement.child_by_field_name("value")
        if value is None:
            return Edit(start, statement.end_byte, _aliases(statement).encode())
    else:
        assignment = statement.named_children[0] if statement.named_children else statement
        target, value = text_of(assignment.child_by_field_name("left")), assignment.child_by_field_name("right")
        if value and (named := _NAMED_EXPORT.fullmatch(target)):
            if named[1] in declared:
                return Edit(start, statement.end_byte, b"")
            return Edit(start, value.start_byte, f"const {named[1]} = ".encode())
        if value is None or target != "module.exports":
            return None
    members = sorted({"meta", "action_inputs", "check_input", "sample_state", "bot_action", "act", *_REQUIRED})
    missing = [name for name in members if name not in declared and (value.type != "object" or name in _keys(value))]
    if not missing or ("step" in declared and value.type != "object"):
        return Edit(start, statement.end_byte, b"")
    return Edit(start, value.start_byte, f"const {{ {', '.join(missing)} }} = ".encode())


def _keys(literal: Node) -> set[str]:
    names = (member.child_by_field_name("key") or member.child_by_field_name("name") for member in literal.children)
    return {text_of(name).strip("\"'") for name in names}


def _aliases(export: Node) -> str:
    """`export { draw as render }` becomes `const render = draw;`."""
    specifiers = [specifier for clause in export.named_children for specifier in clause.named_children]
    pairs = [
        (text_of(one.child_by_field_name("alias")), text_of(one.child_by_field_name("name"))) for one in specifiers
    ]
    return " ".join(f"const {alias} = {name};" for alias, name in pairs if alias not in ("", name, "default"))
