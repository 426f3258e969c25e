"""Metrics as format 1 stored them, with fields in place of a name and parameters."""

from collections.abc import Mapping
from typing import Any


def from_format_1(kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The same metric, as `to_state` gives it."""
    params = {name: value for name, value in dict(fields).items() if value is not None}
    if kind == "series":
        # No other layout could be read then.
        return {"name": "dtw", "params": params | {"layout": "channels_last"}}
    if kind == "strings":
        vocabulary, listed = params.pop("vocabulary", {}), params.get("substitutions", ())
        params["substitutions"] = {(chr(old), chr(new)): cost for old, new, cost in listed}
        return {"name": "levenshtein", "params": params, "vocabulary": vocabulary}
    name, order = params.pop("kind"), params.pop("order", 2.0)
    if name == "minkowski":
        params["p"] = order
    if "weights" in params:
        params["w"] = params.pop("weights")
    return {"name": name, "params": params}
