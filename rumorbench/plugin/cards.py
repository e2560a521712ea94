"""Detector specs kept as YAML."""

from pathlib import Path
from typing import Any

import msgspec

from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.imports import resolve_target
from rumorbench._utils.yaml_loader import read_yaml_entries
from rumorbench.plugin.params import OneOf, Range, resolve_params
from rumorbench.plugin.specs import DEFAULT_FAMILY, DetectorSpec, InputRequirement, Reported


class _CardRange(msgspec.Struct, forbid_unknown_fields=True):
    low: int | float
    high: int | float
    log: bool = False


class _DetectorCard(msgspec.Struct, forbid_unknown_fields=True):
    build: str
    summary: str
    citation: str = ""
    aliases: list[str] = []
    needs: list[InputRequirement] = []
    params_class: str = ""
    params: dict[str, Any] = {}
    presets: dict[str, dict[str, Any]] = {}
    reported: list[Reported] = []
    departures: list[str] = []
    findings: list[str] = []
    space: dict[str, _CardRange | list[Any]] = {}
    deterministic: bool = False
    bibtex: str = ""
    by_name_only: bool = False
    caution: str = ""
    requires: dict[str, str] = {}
    uses_accelerator: bool = True
    family: str = DEFAULT_FAMILY
    ablation_of: str = ""


def read_cards(path: Path) -> list[DetectorSpec]:
    """Read detector specs from a YAML file of model cards.

    Args:
        path: A YAML mapping from each name to the fields of its `DetectorSpec`. Where `params_class` names a `Params`,
            `params` holds only what differs from its defaults. In `space`, a list gives the values to try.

    Example:
        ```yaml
        my-model:
          build: my_package.model:MyModel
          summary: My model.
          params: {c: 1.0, width: 64}
          space: {c: {low: 0.01, high: 100.0, log: true}, width: [32, 64, 128]}
        ```
    """
    cards = read_yaml_entries(path, _DetectorCard)
    try:
        return [_build_spec(name, card) for name, card in cards.items()]
    except RumorbenchError as error:
        raise RumorbenchError(f"{path}: {error}") from None


def _build_spec(name: str, card: _DetectorCard) -> DetectorSpec:
    fields = msgspec.structs.asdict(card)
    if params_class := fields.pop("params_class"):
        fields["params"] = resolve_params(name, resolve_target(params_class)(), card.params)
    fields["space"] = {
        param: OneOf(*values) if isinstance(values, list) else Range(values.low, values.high, values.log)
        for param, values in card.space.items()
    }
    return DetectorSpec(name, **fields)
