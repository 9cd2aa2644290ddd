"""Reads the JSON schema of a tool's parameters."""

from typing import Any

Schema = dict[str, Any]


def resolved(schema: Schema | bool, root: Schema) -> Schema:
    """The schema, with the definition that it refers to filled in."""
    if not isinstance(schema, dict):
        return {}
    if len(schema.get("allOf", [])) == 1:
        schema = schema["allOf"][0] | {key: value for key, value in schema.items() if key != "allOf"}
    definition: Schema = root.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], {})
    return definition | schema


def alternatives(schema: Schema | bool, root: Schema) -> list[Schema]:
    """One schema for each member of a union."""
    whole = resolved(schema, root)
    if isinstance(whole.get("type"), list):
        return [whole | {"type": name} for name in whole["type"]]
    return [resolved(member, root) for member in whole.get("anyOf") or whole.get("oneOf") or [whole]]


def types_of(schema: Schema, root: Schema) -> set[str]:
    """The JSON types that it allows. If it does not say, none."""
    return {member["type"] for member in alternatives(schema, root) if "type" in member}
