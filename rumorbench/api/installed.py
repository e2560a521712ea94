"""`installed`: the specs that the plugins register."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from rumorbench._utils.errors import build_unknown_name_error
from rumorbench._utils.secrets import redact_secrets
from rumorbench.data.resolver import DatasetResolver
from rumorbench.plugin.params import get_declared_space, params_to_dict
from rumorbench.plugin.registry import Registry, load_registry

PLUGIN_TYPES = ("detectors", "datasets", "featurizers", "protocols", "perturbations")


def installed(kind: str, *, plugins: Sequence[str | Path] = ()) -> list[dict[str, Any]]:
    """List the installed plugins of one type.

    Args:
        kind: The plugin type: "detectors", "datasets", "featurizers", "protocols" or "perturbations".
        plugins: Paths of unpackaged plugin files.

    Returns:
        One record per spec, then one per plugin that failed to load. Each has at least `name`, `summary` and `status`.
    """
    if kind not in PLUGIN_TYPES:
        raise build_unknown_name_error("kind", kind, PLUGIN_TYPES)
    registry = load_registry(plugins)
    records = list(_iter_dataset_records(registry) if kind == "datasets" else _iter_spec_records(registry, kind))
    return records + [
        {"name": name, "summary": error, "status": "broken"} for name, error in registry.load_errors.items()
    ]


def _iter_spec_records(registry: Registry, plugin_type: str) -> Iterator[dict[str, Any]]:
    for name, spec in getattr(registry, plugin_type).items():
        record = {key: value for key, value in vars(spec).items() if key not in ("build", "split", "change")}
        if "params" in record:
            record["params"] = redact_secrets(params_to_dict(spec.params))
        if "presets" in record:
            record["presets"] = redact_secrets(spec.presets)
        if "space" in record:
            record["space"] = {**get_declared_space(spec.params), **spec.space}
        package = registry.packages[plugin_type.removesuffix("s"), name]
        yield {**msgspec.to_builtins(record, enc_hook=repr), "status": "ok", "package": package}


def _iter_dataset_records(registry: Registry) -> Iterator[dict[str, Any]]:
    for name, source in DatasetResolver(registry.datasets).sources.items():
        info = source.spec.info
        if info.synthetic:
            status = "synthetic"
        elif source.is_on_disk:
            status = "on disk"
        else:
            status = "can be fetched" if info.downloads else "get by hand"
        yield {
            "name": name,
            **redact_secrets(msgspec.to_builtins(info, enc_hook=repr)),
            "status": status,
            "path": str(source.path),
        }
