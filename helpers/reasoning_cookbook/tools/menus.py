"""Describes tools in a text prompt."""

import json
from collections.abc import Sequence

from reasoning_cookbook.core import Example, Tool
from reasoning_cookbook.tools.schemas import Schema, alternatives, resolved

_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "over {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "under {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "pattern": "matching {}",
    "format": "as a {}",
}


def menu(tools: Sequence[Tool], brackets: str = "[]", examples: Sequence[Example] = ()) -> str:
    """One line a tool, and below it a line on its arguments, unless they need no explaining."""
    demonstrated = {move.tool for example in examples for move in example.moves}
    lines = []
    for tool in tools:
        lines.append(f"{tool.name}{brackets[0]}{', '.join(tool.parameters)}{brackets[1]}: {tool.description}")
        obvious_types = ("string", "integer") if tool.name in demonstrated else ("string",)
        if not _is_plain(tool, obvious_types):
            lines.append(f"  Arguments: {describe_arguments(tool)}")
    return "\n".join(lines)


def describe_arguments(tool: Tool) -> str:
    """Each parameter's type, values, fields, limits, default and description, on one line."""
    return " ".join("; ".join(_fields(tool.schema, tool.schema, ())).split())


def _is_plain(tool: Tool, obvious_types: Sequence[str]) -> bool:
    for name, schema in tool.schema["properties"].items():
        says_more = schema.keys() - {"type", "title"}
        if (
            says_more
            or schema.get("type", "string") not in obvious_types
            or name not in tool.schema.get("required", [])
        ):
            return False
    return True


def _fields(schema: Schema, root: Schema, within: tuple[str, ...]) -> list[str]:
    fields = []
    for name, field in schema["properties"].items():
        notes = []
        if "default" in field:
            notes.append(f"default {_json(field['default'])}")
        elif name not in schema.get("required", []):
            notes.append("optional")
        if "description" in field:
            notes.append(field["description"])
        fields.append(f"{name}: {_type(field, root, within)}" + (f" ({'; '.join(notes)})" if notes else ""))
    return fields


def _type(schema: Schema, root: Schema, within: tuple[str, ...]) -> str:
    return " or ".join(_one_type(member, root, within) for member in alternatives(schema, root))


def _one_type(schema: Schema, root: Schema, within: tuple[str, ...]) -> str:
    if "$ref" in schema:
        if schema["$ref"] in within:  # A type that contains itself.
            return f"another {schema.get('title', 'such object')}"
        within = (*within, schema["$ref"])
    if "const" in schema:
        return _json(schema["const"])
    if "enum" in schema:
        return f"one of {', '.join(map(_json, schema['enum']))}"
    if "properties" in schema:
        return f"object {{{'; '.join(_fields(schema, root, within))}}}"
    if "prefixItems" in schema:
        return f"list [{', '.join(_type(item, root, within) for item in schema['prefixItems'])}]"
    if "anyOf" in schema or "oneOf" in schema:
        return _type({"anyOf": schema.get("anyOf") or schema["oneOf"]}, root, within)
    name = "list" if schema.get("type") == "array" else schema.get("type", "any value")
    if contents := resolved(schema.get("items") or schema.get("additionalProperties", {}), root):
        name += f" of {_type(contents, root, within)}"
    return ", ".join([name, *(words.format(schema[key]) for key, words in _BOUNDS.items() if key in schema)])


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
