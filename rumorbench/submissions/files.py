"""The files of a submission: card.yaml, and results/ with one file per result."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import yaml

from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.output_files import OUTPUT_MANIFEST_NAME, validate_manifest
from rumorbench._utils.yaml_loader import convert_to_type, parse_yaml
from rumorbench.results.schema import Result
from rumorbench.results.serialization import CorruptFileError, encode_stored_file, read_stored_file
from rumorbench.results.store import ResultStore

CARD_FILE_NAME = "card.yaml"
MAX_FILES = 2000
MAX_FILE_BYTES = 100 * 1024**2


class ReportedScore(msgspec.Struct, forbid_unknown_fields=True, frozen=True, order=True):
    """A row's score as the card reports it. Validation recomputes it."""

    dataset: str
    protocol: str
    row: str
    repeats: int
    macro_f1: float


class SubmissionCard(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """The content of card.yaml: the summary for the reviewer of the pull request."""

    detector: str
    code: str
    author: str = ""
    summary: str = ""
    scores: list[ReportedScore]


@dataclass(frozen=True)
class Submission:
    """A card and its results."""

    card: SubmissionCard
    card_text: str
    results: dict[str, Result]
    """The results, keyed by their path relative to the submission directory."""

    @staticmethod
    def from_results(card: SubmissionCard, results: list[Result]) -> Submission:
        """Build a submission from `card` and `results`."""
        text = yaml.safe_dump(msgspec.to_builtins(card), allow_unicode=True, sort_keys=False)
        return Submission(card, text, {_get_file_name(result): result for result in results})

    def to_files(self) -> dict[str, bytes]:
        """Return the content of each file, keyed by its relative path."""
        return {CARD_FILE_NAME: self.card_text.encode()} | {
            name: encode_stored_file(result) for name, result in self.results.items()
        }


def _get_file_name(result: Result) -> str:
    return ResultStore(Path("submission")).get_result_path(result).relative_to("submission").as_posix()


def read_submission(directory: Path) -> Submission:
    """Read a submission. Reject any file, and any byte of a result file, that `Submission.to_files` would not write."""
    if not (directory / CARD_FILE_NAME).is_file():
        raise RumorbenchError(f"{directory}: has no {CARD_FILE_NAME}, so it is not a submission")
    results = {}
    for index, path in enumerate(directory.rglob("*")):
        name = path.relative_to(directory).as_posix()
        if index >= MAX_FILES:
            raise RumorbenchError(f"{directory}: contains more than {MAX_FILES:,} files and directories")
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            raise RumorbenchError(f"{path}: is not a regular file, so a submission cannot contain it")
        if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
            raise RumorbenchError(f"{path}: is larger than {MAX_FILE_BYTES // 1024**2} MiB")
        if path.is_file() and name not in (CARD_FILE_NAME, OUTPUT_MANIFEST_NAME):
            results[name] = _read_result(path, name)
    if not results:
        raise RumorbenchError(f"{directory}: contains no results")
    card = read_card(directory)
    validate_manifest(directory, {CARD_FILE_NAME, *results})
    return Submission(card, (directory / CARD_FILE_NAME).read_text("utf-8"), dict(sorted(results.items())))


def read_card(directory: Path) -> SubmissionCard:
    """Parse the card.yaml of the submission in `directory`."""
    return convert_to_type(parse_yaml(directory / CARD_FILE_NAME), SubmissionCard, str(directory / CARD_FILE_NAME))


def _read_result(path: Path, name: str) -> Result:
    if not (name.startswith("results/") and name.endswith(".json")):
        raise RumorbenchError(f"{path}: unexpected file; a submission contains only {CARD_FILE_NAME} and results")
    try:
        result = read_stored_file(path, Result)
    except CorruptFileError, RecursionError:
        raise RumorbenchError(f"{path}: is not a result, or was edited; run `submit` again") from None
    if name != _get_file_name(result) or path.read_bytes().rstrip(b"\r\n") != encode_stored_file(result).rstrip(b"\n"):
        raise RumorbenchError(f"{path}: was renamed or contains extra data; run `submit` again")
    return result
