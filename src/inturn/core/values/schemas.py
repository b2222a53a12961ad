"""JSON Schemas of arguments and replies, with their constraints.

msgspec describes each annotation that it fully understands, and Pydantic describes its own types. This puts
those pieces together.
"""

import re
from decimal import Decimal
from typing import Any, Literal

import msgspec

from inturn.core.codec import encode
from inturn.core.fields import Fields
from inturn.core.values.constraints import Constrained, Constraint
from inturn.core.values.containers import Entries, FixedTuple, Items
from inturn.core.values.records import Dataclass, Record
from inturn.core.values.shapes import Choice, Shape, Wrapper
from inturn.core.values.unions import Union

JsonObject = dict[str, Any]
Mode = Literal["validation", "serialization"]

_REF = "#/components/schemas/"
_KEYWORDS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
}


class Schemas:
    """Gives out schemas that are complete only after `components` has been called."""

    def __init__(self) -> None:
        self._for_msgspec: list[tuple[JsonObject, Any]] = []
        self._for_pydantic: list[tuple[JsonObject, Mode, Any]] = []
        # Each of our own components, with its title and the references that wait for its name.
        self._own: dict[Any, tuple[str, JsonObject, list[JsonObject]]] = {}

    def of_type(self, annotation: Any) -> JsonObject:
        """The JSON Schema of a type.

        Args:
            annotation: A type that msgspec knows.
        """
        schema: JsonObject = {}
        self._for_msgspec.append((schema, annotation))
        return schema

    def of_arguments(self, arguments: Fields) -> JsonObject:
        """The JSON Schema of a handler's arguments.

        Args:
            arguments: The `args` of a `HandlerSpec`.
        """
        properties = {name: self.of(codec.shape, "validation") for name, codec in arguments.codecs.items()}
        for name, data in arguments.defaults.items():
            if data is not None:
                properties[name]["default"] = msgspec.json.decode(encode(arguments.default(name)))
        required = [name for name in properties if name not in arguments.defaults]
        reference: JsonObject = {}
        schema = _object(arguments.title, properties, required)
        self._own[arguments] = arguments.title, schema, [reference]
        return reference

    def of(self, shape: Shape, mode: Mode) -> JsonObject:
        """The JSON Schema of one value.

        Args:
            shape: The `shape` of a reply or a field.
            mode: "validation" for what a caller sends, and "serialization" for what a caller gets.
        """
        if shape.decode and not any(map(_is_unknown_to_msgspec, shape.parts)):
            return self.of_type(shape.annotation)
        # The replies of these two are encoded by msgspec, so Pydantic does not describe them.
        if hasattr(shape, "validator") and not (
            mode == "serialization" and isinstance(shape, Wrapper | Dataclass)
        ):
            schema: JsonObject = {}
            self._for_pydantic.append((schema, mode, shape.validator.adapter))
            return schema
        if isinstance(shape, Constrained):
            return self._constrained(shape, mode)
        if isinstance(shape, Record) or type(shape) is Wrapper:
            return self._named(shape, mode)
        if isinstance(shape, Wrapper):
            return self.of(shape.inner, mode)
        if isinstance(shape, Union):
            return {"anyOf": [self.of(option, mode) for option in shape.options]}
        if isinstance(shape, Items):
            return {"type": "array", "items": self.of(shape.item, mode)} | {"uniqueItems": shape.is_set}
        if isinstance(shape, FixedTuple):
            return _array([self.of(item, mode) for item in shape.items], len(shape.items))
        if isinstance(shape, Entries):
            names = {"propertyNames": self.of(shape.key, mode)} if shape.key.bare.cls is str else {}
            return {"type": "object", "additionalProperties": self.of(shape.item, mode)} | names
        if isinstance(shape, Choice):
            return {"enum": [msgspec.json.decode(data) for data in shape.options]}
        return self.of_type(shape.cls)

    def _constrained(self, shape: Constrained, mode: Mode) -> JsonObject:
        schema = self.of(shape.inner, mode)
        for constraint in shape.constraints:
            schema.update(_keywords(constraint, shape.value_class))
        # A Decimal may be sent as a number or as text, and a bound says something only of a number.
        if shape.bare.cls is Decimal and shape.constraints and not hasattr(shape.inner, "validator"):
            schema["type"] = ["string", "number"] if mode == "validation" else "string"
        for extra in shape.extras:
            for keyword in ("title", "description", "examples"):
                if not isinstance(extra, str | type) and isinstance(
                    note := getattr(extra, keyword, None), str | list
                ):
                    schema[keyword] = note
            if isinstance(extra, msgspec.Meta):
                schema.update(extra.extra_json_schema or {})
        return schema

    def _named(self, shape: Shape, mode: Mode) -> JsonObject:
        """A reference to a component, since a record or an alias may be recursive."""
        key = repr(shape.annotation), shape.cls, mode
        if key not in self._own:
            schema: JsonObject = {}
            title = getattr(shape.annotation, "__name__", "Value")
            self._own[key] = title, schema, []
            if isinstance(shape, Record):
                schema.update(self._record(shape, title, mode))
            else:
                schema["allOf"] = [self.of(shape.children()[0], mode)]
        reference: JsonObject = {}
        self._own[key][2].append(reference)
        return reference

    def _record(self, shape: Record, title: str, mode: Mode) -> JsonObject:
        tag = {shape.tag[0]: {"enum": [shape.tag[1]]}} if shape.tag else {}
        properties = tag | {name: self.of(field.shape, mode) for name, field in shape.fields.items()}
        required = [*tag, *(name for name, field in shape.fields.items() if field.is_required)]
        if shape.is_positional:
            return _array(list(properties.values()), len(required))
        return _object(title, properties, required)

    def components(self) -> JsonObject:
        """Complete the schemas that were given out, and return the components that they refer to."""
        types = [annotation for _, annotation in self._for_msgspec]
        found, components = msgspec.json.schema_components(types, ref_template=_REF + "{name}")
        for (schema, _), described in zip(self._for_msgspec, found, strict=True):
            schema.update(described | schema)
        for title, schema, references in self._own.values():
            components[name := _free_name(title, components)] = schema
            for reference in references:
                reference["$ref"] = _REF + name
        if self._for_pydantic:
            self._add_pydantics(components)
        return components

    def _add_pydantics(self, components: JsonObject) -> None:
        inputs = [(at, mode, adapter) for at, (_, mode, adapter) in enumerate(self._for_pydantic)]
        found, shared = type(inputs[0][2]).json_schemas(inputs, ref_template="{model}")
        definitions = shared.get("$defs", {})
        names: dict[str, str] = {}
        for name in definitions:
            components[names.setdefault(name, _free_name(name, components))] = {}
        for name, definition in definitions.items():
            components[names[name]] = _with_references(definition, names)
        for at, (schema, mode, _) in enumerate(self._for_pydantic):
            schema.update(_with_references(found[at, mode], names) | schema)


def _is_unknown_to_msgspec(shape: Shape) -> bool:
    if isinstance(shape, Constrained):
        return any(
            type(extra).__module__.startswith(("annotated_types", "pydantic")) for extra in shape.extras
        )
    return hasattr(shape, "validator")


def _keywords(constraint: Constraint, cls: type) -> JsonObject:
    kind, limit = constraint
    if kind in _KEYWORDS and isinstance(limit, int | float | Decimal):
        return {_KEYWORDS[kind]: int(limit) if limit == int(limit) else float(limit)}
    if kind in ("min_length", "max_length") and cls not in (bytes, bytearray):
        of = "Items" if cls in (list, tuple, set, frozenset) else "Properties" if cls is dict else "Length"
        return {kind[:3] + of: limit}
    if kind == "pattern":
        return {"pattern": limit}
    return {"description": f"A value {constraint}."}


def _object(title: str, properties: JsonObject, required: list[str]) -> JsonObject:
    schema = {"title": title, "type": "object", "properties": properties, "required": required}
    return schema | {"additionalProperties": False}


def _array(items: list[JsonObject], least: int) -> JsonObject:
    return {"type": "array", "prefixItems": items, "minItems": least, "maxItems": len(items)}


def _free_name(title: str, taken: JsonObject) -> str:
    name = re.sub(r"[^a-zA-Z0-9._-]", "_", title)
    while name in taken:
        name += "_"
    return name


def _with_references(schema: Any, names: dict[str, str]) -> Any:
    """One of Pydantic's schemas, referring to its definitions under the names that they have here."""
    if isinstance(schema, list):
        return [_with_references(item, names) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: _with_references(item, names) for key, item in schema.items()}
    if isinstance(result.get("$ref"), str) and result["$ref"] in names:
        result["$ref"] = _REF + names[result["$ref"]]
    if "propertyName" in result and isinstance(mapping := result.get("mapping"), dict):  # of a discriminator
        result["mapping"] = {tag: _REF + names[to] for tag, to in mapping.items() if isinstance(to, str)}
    return result
