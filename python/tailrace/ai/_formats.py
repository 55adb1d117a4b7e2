"""The types and JSON Schemas of structured answers."""

from typing import Any

from tailrace.datatype import DataType

_SCALARS = {"boolean": DataType.bool, "integer": DataType.int64, "number": DataType.float64}
_FORMATS = {
    "date": DataType.date,
    "date-time": DataType.timestamp("us"),
    "time": DataType.time("us"),
}


def describe(return_format: Any) -> tuple[DataType, dict[str, Any] | None]:
    """Return the type of an answer, and its schema if that says more than the type does."""
    if not hasattr(return_format, "model_json_schema"):
        return DataType._infer(return_format), None
    schema = return_format.model_json_schema(by_alias=False)
    schema = _strict(schema, schema.pop("$defs", {}), ())
    return _dtype(schema), schema


def _strict(schema: Any, definitions: dict[str, Any], within: tuple[str, ...]) -> Any:
    """Return a schema as OpenAI's strict mode wants it: all fields required, and no others."""
    if not isinstance(schema, dict):
        return schema
    schema = {key: value for key, value in schema.items() if key != "default"}
    if reference := schema.pop("$ref", None):
        if (name := reference.rpartition("/")[2]) in within:
            raise ValueError(f"{name} holds itself, which no column's type can")
        return _strict(definitions[name] | schema, definitions, (*within, name))
    for key in schema.keys() & {"items", "additionalProperties"}:
        schema[key] = _strict(schema[key], definitions, within)
    for key in schema.keys() & {"anyOf", "oneOf", "prefixItems"}:
        schema[key] = [_strict(each, definitions, within) for each in schema[key]]
    if "properties" in schema:
        fields = {k: _strict(v, definitions, within) for k, v in schema["properties"].items()}
        schema |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return schema


def _dtype(schema: Any) -> DataType:
    """Return the type of a strict schema's values. What has no one type is text."""
    match schema:
        case {"anyOf": choices}:
            found = {_dtype(each) for each in choices if each.get("type") != "null"}
            return found.pop() if len(found) == 1 else DataType.string
        case {"properties": fields}:
            return DataType.struct({name: _dtype(field) for name, field in fields.items()})
        case {"type": "object"}:
            return DataType.map(DataType.string, _dtype(schema.get("additionalProperties")))
        case {"type": "array"}:
            return DataType.list(_dtype(schema.get("items")))
        case {"type": "string", "format": name} if name in _FORMATS:
            return _FORMATS[name]
        case {"type": str(name)} if name in _SCALARS:
            return _SCALARS[name]
    return DataType.string
