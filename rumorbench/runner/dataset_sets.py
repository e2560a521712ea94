"""Resolves the `overall` key of a config file into the dataset sets that a results directory stores."""

from collections.abc import Container
from pathlib import Path

from rumorbench._utils.errors import RumorbenchError, build_unknown_name_error
from rumorbench.results.schema import DatasetSet
from rumorbench.results.store import ResultStore
from rumorbench.runner.context import RunContext
from rumorbench.splitting.protocol_names import get_stored_protocol_name, is_external_split


def resolve_dataset_sets(context: RunContext, store: ResultStore, planned_datasets: Container[str]) -> list[DatasetSet]:
    """Return the sets that the run declares, with each dataset under the name that its results have."""

    def resolve_names(dataset: str) -> list[str]:
        if dataset in planned_datasets or (not Path(dataset).exists() and store.list_current_versions(dataset)):
            return [dataset]
        return [source.spec.name for source in context.dataset_resolver.resolve_datasets(dataset)]

    dataset_sets = []
    for set_name, protocols_by_dataset in context.config.overall_protocols.items():
        try:
            for protocol in protocols_by_dataset.values():
                _validate_protocol(context, protocol)
            resolved = {
                name: get_stored_protocol_name(protocol)
                for dataset, protocol in protocols_by_dataset.items()
                for name in resolve_names(dataset)
            }
        except RumorbenchError as error:
            raise RumorbenchError(f"overall ranking {set_name!r}: {error}") from None
        dataset_sets.append(DatasetSet(name=set_name, protocols_by_dataset=resolved))
    return dataset_sets


def _validate_protocol(context: RunContext, protocol: str) -> None:
    known_protocols = [*context.registry.protocols, "strict"]
    if protocol.partition(":")[0] not in known_protocols and not is_external_split(protocol):
        raise build_unknown_name_error("protocol", protocol, known_protocols)
