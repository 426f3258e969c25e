"""Takes the groups, weights and other arguments of a selector's `fit` to those that use them."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import has_fit_parameter

from .._data import as_groups, as_weights, only_column
from .._learning.arrays import Array


class Metadata(NamedTuple):
    groups: Array | None
    #: The arguments of the criterion or of its `fit`, of the scorer, and of the splitter.
    fit: dict[str, Any]
    score: dict[str, Any]
    split: dict[str, Any]


def router_of(selector: Any, own_request: Any) -> Any:
    router, model = MetadataRouter(owner=type(selector).__name__), selector.criterion
    if hasattr(model, "fit"):
        if own_request.fit.requests.get("sample_weight") is None:
            # The classifier and the scorer say whether they want weights.
            own_request.fit.add_request(param="sample_weight", alias=False)
        parts = {
            "criterion": (model, "fit"),
            "scorer": (check_scoring(model, selector.scoring), "score"),
        }
        if hasattr(selector.cv, "get_n_splits"):
            parts["splitter"] = selector.cv, "split"
        for name, (part, callee) in parts.items():
            mapping = MethodMapping()
            for caller in ("fit", "fit_transform"):
                mapping.add(caller=caller, callee=callee)
            router.add(method_mapping=mapping, **{name: part})
    return router.add_self_request(own_request)


def read_metadata(selector: Any, count: int, groups: Any, params: dict[str, Any]) -> Metadata:
    """`params` holds any `sample_weight`."""
    criterion, params = selector.criterion, {k: v for k, v in params.items() if v is not None}
    if "sample_weight" in params:
        params["sample_weight"] = as_weights(params["sample_weight"], "sample_weight", count)
    numbered, shared = None if groups is None else as_groups(groups, count), {}
    if not hasattr(criterion, "fit"):
        for name in params:
            if not (_takes(criterion, name) if callable(criterion) else name == "sample_weight"):
                raise TypeError(f"criterion {criterion!r} does not take {name}; leave it out")
        return Metadata(numbered, params, {}, {})
    # A splitter of the user's may go by the groups' own names.
    split = {} if groups is None else {"groups": only_column(groups, "groups")}
    if get_config()["enable_metadata_routing"]:
        routed = process_routing(selector, "fit", **params, **split)
        split |= routed["splitter"]["split"] if hasattr(selector.cv, "get_n_splits") else {}
        return Metadata(numbered, routed["criterion"]["fit"], routed["scorer"]["score"], split)
    if "sample_weight" in params:
        shared["sample_weight"] = params[_weight_name(criterion)] = params.pop("sample_weight")
    return Metadata(numbered, params, shared, split)


def _takes(function: Callable[..., Any], name: str) -> bool:
    parameters = signature(function).parameters
    return name in parameters or any(p.kind is Parameter.VAR_KEYWORD for p in parameters.values())


def _weight_name(model: Any) -> str:
    """The argument of `fit` that weighs the classifier, which may end a pipeline."""
    if isinstance(model, Pipeline):
        return f"{model.steps[-1][0]}__{_weight_name(model[-1])}"
    if not (has_fit_parameter(model, "sample_weight") or _takes(model.fit, "sample_weight")):
        raise TypeError(f"{type(model).__name__} does not take sample_weight; leave it out")
    return "sample_weight"
