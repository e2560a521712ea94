"""Completes results that were stored without some fields of their detector's spec."""

from msgspec import UNSET

from rumorbench.plugin.registry import load_registry
from rumorbench.results.rankings import Ranking


def fill_spec_fields(rankings: list[Ranking]) -> None:
    """Copy `family` and `ablation_of` from the installed specs into the loaded results that lack them."""
    # External predictions have no compute setting and no spec, even if an installed detector has their name.
    results = [
        result
        for ranking in rankings
        for result in ranking.results
        if result.family is UNSET and result.identity.compute
    ]
    specs = load_registry().detectors if results else {}
    for result in results:
        if spec := specs.get(result.address.spec):
            result.family, result.ablation_of = spec.family, spec.ablation_of
