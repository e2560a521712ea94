"""Adds a checked submission to an output directory, without replacing any result there."""

from msgspec.structs import replace

from rumorbench._utils.errors import RumorbenchError
from rumorbench.results.schema import Result
from rumorbench.results.serialization import read_if_valid
from rumorbench.results.store import ResultStore, ignore_corruption
from rumorbench.runner.invalidation import save_result
from rumorbench.runner.metadata import record_task
from rumorbench.submissions.files import SubmissionCard
from rumorbench.submissions.validation import ValidatedRanking


def is_same_submitter(card: SubmissionCard, author: str, code: str) -> bool:
    """Return whether `card` has this code URL or this author. Two empty authors do not match."""
    return card.code == code or (bool(author) and card.author == author)


def add_submission(store: ResultStore, card: SubmissionCard, rankings: list[ValidatedRanking]) -> None:
    """Save the submitted results. Raise before any write if the name is taken or a result would be overwritten."""
    _require_available_name(store, card)
    submitted_results = [
        replace(result, provenance=replace(result.provenance, author=card.author, code=card.code))
        for ranking in rankings
        for result in ranking.results
    ]
    for result in submitted_results:
        existing_result = read_if_valid(path := store.get_result_path(result), Result)
        if existing_result and (
            existing_result.scores != result.scores or existing_result.provenance.author != card.author
        ):
            raise RumorbenchError(
                f"{path} contains a result of the same code with other probabilities or another author; "
                "delete it to accept this one, or submit under another detector name"
            )
    for ranking in rankings:
        record_task(store, ranking.task)
    for result in submitted_results:
        local_result = read_if_valid(
            store.get_result_path(replace(result, provenance=replace(result.provenance, origin="local"))), Result
        )
        if (
            not local_result
            or local_result.scores != result.scores
            or result.perturbed.keys() - local_result.perturbed.keys()
        ):
            save_result(store, result)


def _require_available_name(store: ResultStore, card: SubmissionCard) -> None:
    for result in store.list_results(None, ignore_corruption):
        provenance = result.provenance
        if result.address.detector != card.detector or is_same_submitter(card, provenance.author, provenance.code):
            continue
        existing_entry = f"a submission from {provenance.code}" if provenance.code else "a run"
        raise RumorbenchError(
            f"{store.output_directory} already has {existing_entry} named {card.detector!r}; "
            "submit under another detector name"
        )
