"""The JSON Schema that gives editors completion for a protocol file."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from hci_collect.common.settings import Settings
from hci_collect.protocol.model import BlockSettings, ProtocolSettings
from hci_collect.protocol.steps import STEP_KINDS


def _as_typed(schema: Any) -> Any:
    """Any scalar may be a `$column`, and a list of one may be written bare."""
    if isinstance(schema, list):
        return [_as_typed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    typed = {key: _as_typed(part) for key, part in schema.items() if key != "title"}
    kind, notes = typed.get("type"), {key: typed[key] for key in ("description", "default") if key in typed}
    if kind in ("integer", "number", "boolean") or (
        kind == "string" and ("enum" in typed or "pattern" in typed)
    ):
        return notes | {"anyOf": [typed, {"type": "string", "pattern": r"\$"}]}
    return notes | {"anyOf": [typed, {"type": "string"}]} if kind == "array" else typed


def protocol_schema() -> dict[str, Any]:
    kinds: list[type[Settings]] = [*STEP_KINDS.values(), BlockSettings]
    models: list[type[Settings]] = [ProtocolSettings, *kinds]
    _, top = models_json_schema([(model, "validation") for model in models])
    definitions = _as_typed(top["$defs"])
    include = {
        "properties": {"include": {"type": "string"}},
        "required": ["include"],
        "additionalProperties": False,
    }
    definitions["Step"] = {
        "type": "object",
        "anyOf": [*({"$ref": f"#/$defs/{kind.__name__}"} for kind in kinds), include],
    }
    steps = {"type": "array", "items": {"$ref": "#/$defs/Step"}}
    definitions["BlockSettings"]["properties"] |= {"steps": steps, "after_each": steps}
    root = definitions.pop("ProtocolSettings")
    root["properties"]["steps"] = steps
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "hci-collect protocol",
        **root,
        "$defs": definitions,
    }


def write_schema(path: Path) -> None:
    path.write_text(json.dumps(protocol_schema(), indent=1) + "\n", encoding="utf-8")
