"""Formats 1 and 2 as today's layout. Data in, data out: nothing here builds an object."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Node = dict[str, Any]


def from_format_1(arrays: Mapping[str, np.ndarray]) -> Any:
    """Return the layout of an archive of format 1, with its arrays in their places."""

    def upgrade(node: Any) -> Any:
        match node:
            case list():
                return [upgrade(part) for part in node]
            case {"tuple": items}:
                return {"@": "tuple", "items": upgrade(items)}
            case {"dict": parts}:
                return {key: upgrade(part) for key, part in parts.items()}
            case {"array": name}:
                return arrays[name]
            case {"csr": [data, indices, indptr, {"tuple": shape}]}:
                parts = {"data": data, "indices": indices, "indptr": indptr, "shape": shape}
                return {"@": "csr", **upgrade({"dict": parts})}
            case {"skops": file}:
                return {"@": "skops", "file": upgrade(file)}
            case {"object": [kind, attributes]}:
                return STEPS.get(kind, dict)({"@": kind, **upgrade(attributes)})
        return node

    return upgrade(json.loads(arrays["layout"].tobytes()))


def from_format_2(node: Any) -> Any:
    """Return the layout with the penalty that format 2 applied to topics, but did not store."""
    if isinstance(node, list):
        return [from_format_2(part) for part in node]
    if not isinstance(node, dict):
        return node
    node = {key: from_format_2(part) for key, part in node.items()}
    if node.get("@") == "topic_scorer":
        node["penalty"] = 0.3 if node["owner"] == node["n_classes"] else 0.7
    return node


def _classifier(old: Node) -> Node:
    """Deal the estimator's attributes among the parts of a model."""

    def take(*names: str) -> Node:
        return {name: old[f"{name}_"] for name in names}

    settings = ("views", "classifiers", "method", "max_rounds", "unlabeled", "n_jobs")
    return {
        "settings": {name: old[name] for name in (*settings, "random_state")},
        "table_settings": {},
        "predictor": {
            "@": "predictor",
            **take("classes", "class_shares", "featurizer", "scorer", "calibration"),
        },
        "results": {
            "@": "results",
            **take("assessment", "labeled_iter", "digests", "digest_rows", "evidence", "estimate"),
            **take("history", "view_weights", "view_accuracy"),
            "stop_reason": old["termination_condition_"],
        },
        "examples": None,
    }


def _assessment(old: Node) -> Node:
    return old | {"novelty": np.zeros(len(old["known"]), np.float32)}


# By kind, for those whose fields have changed. A node's parts are migrated before it.
STEPS: dict[str, Callable[[Node], Node]] = {
    "multi_view_classifier": _classifier,
    "assessment": _assessment,
}
