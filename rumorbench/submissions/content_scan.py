"""Scans a submission for secrets, absolute paths, and the text and ids of a dataset."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.secrets import REDACTED, iter_secrets, redact_secrets, scrub_secrets
from rumorbench.data.dataset import Dataset
from rumorbench.results.schema import Result
from rumorbench.submissions.files import CARD_FILE_NAME, Submission

MAX_TEXT_BYTES = 200_000
WINDOW_BYTES = 32
STRIDE_BYTES = 8
"""Any passage of 39 bytes contains a whole window, and a common phrase is shorter than one."""
MIN_POST_BYTES = 20
MIN_ID_LENGTH = 8
PATTERN_BATCH_SIZE = 500
_API_KEY_PATTERN = re.compile(
    r"\b(sk-[\w-]{16,}|(hf|gh[opsu]|github_pat)_\w{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{30,})|PRIVATE KEY--"
)
_DIGEST_PATTERN = re.compile(r"[0-9a-f]{16}|[0-9a-f]{40}")


def collect_free_texts(submission: Submission) -> dict[str, str]:
    """Map each distinct string to a file that contains it. Packed scores are skipped, and validated as numbers."""
    file_names_by_text = dict.fromkeys(
        [submission.card_text, *_iter_strings(msgspec.to_builtins(submission.card))], CARD_FILE_NAME
    )
    for name, result in submission.results.items():
        perturbed = {perturbation: replace(scores, scores="") for perturbation, scores in result.perturbed.items()}
        texts = _iter_strings(msgspec.to_builtins(replace(result, scores="", perturbed=perturbed)))
        file_names_by_text |= {
            text: name for text in texts if text not in file_names_by_text and not _DIGEST_PATTERN.fullmatch(text)
        }
    if sum(len(text.encode()) for text in file_names_by_text) > MAX_TEXT_BYTES:
        raise RumorbenchError(f"its settings, notes and card contain more than {MAX_TEXT_BYTES:,} bytes of text")
    return file_names_by_text


def _iter_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _iter_strings([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for element in value:
            yield from _iter_strings(element)


def reject_secrets(submission: Submission, texts: dict[str, str]) -> None:
    """Raise if the submission contains a secret. The error names the file, never the secret."""
    flagged_files = [
        name for text, name in texts.items() if _API_KEY_PATTERN.search(text) or scrub_secrets(text, {}) != text
    ]
    for name, result in submission.results.items():
        settings = dict(setting.partition("=")[::2] for setting in result.address.settings)
        values = [result.address.params, settings, result.tuning.trials if result.tuning else []]
        if set(iter_secrets(values)) - {REDACTED} and redact_secrets(values) != values:
            flagged_files.append(name)
    if flagged_files:
        raise RumorbenchError(f"{flagged_files[0]}: contains what looks like a key, a token or a password")


def reject_absolute_paths(submission: Submission) -> None:
    """Raise if a parameter contains an absolute path, which exposes the submitter's directories and is not portable."""
    for file_name, result in submission.results.items():
        for param_name, value in _iter_params(result):
            if path := next(filter(_is_absolute_path, _iter_strings(value)), None):
                raise RumorbenchError(
                    f"{file_name}: parameter {param_name!r} contains the absolute path {path!r}; "
                    "rerun the detector with a relative path"
                )


def _iter_params(result: Result) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each detector parameter, featurizer setting and tuning trial parameter."""
    yield from result.address.params.items()
    for setting in result.address.settings:
        name, _, value = setting.partition("=")
        with suppress(msgspec.DecodeError):  # a string is stored verbatim, any other value as JSON
            value = msgspec.json.decode(value)
        yield name, value
    for trial in result.tuning.trials if result.tuning else []:
        yield from trial.items()


def _is_absolute_path(text: str) -> bool:
    """Apply the rules of both platforms, because CI may run on another one. A lone "/" is a separator, not a path."""
    paths = PurePosixPath(text.removeprefix("file://")), PureWindowsPath(text)
    return any(path.is_absolute() and path.name for path in paths)


def reject_dataset_text(dataset: Dataset, texts: dict[str, str]) -> None:
    """Raise if `texts` contain an id or a passage of `dataset`, ignoring case and whitespace in passages."""
    posts = pc.replace_substring_regex(pc.utf8_lower(dataset.posts["text"].unique()), r"\s+", " ")
    ids = {item_id for item_id in dataset.get_column("id") if len(item_id) >= MIN_ID_LENGTH}
    source_texts = {_normalize_text(text) for text in dataset.list_source_texts()}
    short_posts = [text for text in source_texts if MIN_POST_BYTES <= len(text.encode()) < WINDOW_BYTES + STRIDE_BYTES]
    for name in dict.fromkeys(texts.values()):
        file_texts = [text for text, file_name in texts.items() if file_name == name]
        joined_text = "\n".join(map(_normalize_text, file_texts))
        if ids.intersection(re.findall(r"[\w-]+", " ".join(file_texts))):
            raise RumorbenchError(f"{name}: contains an id from {dataset.name}, which results must not include")
        if any(post in joined_text for post in short_posts) or _has_common_passage(file_texts, posts):
            raise RumorbenchError(f"{name}: contains text from {dataset.name}, which results must not include")


def _normalize_text(text: str) -> str:
    return " ".join(text.lower().split())


def _has_common_passage(texts: list[str], posts: pa.Array) -> bool:
    encoded_texts = [_normalize_text(text).encode() for text in texts]
    windows = sorted(
        {
            text[start : start + WINDOW_BYTES]
            for text in encoded_texts
            for start in range(0, len(text) - WINDOW_BYTES + 1, STRIDE_BYTES)
        }
    )
    patterns = ["".join(f"\\x{byte:02x}" for byte in window) for window in windows]
    post_bytes = posts.cast(pa.large_binary())  # a window may split a multibyte character
    return any(
        pc.any(pc.match_substring_regex(post_bytes, "|".join(patterns[start : start + PATTERN_BATCH_SIZE]))).as_py()
        for start in range(0, len(patterns), PATTERN_BATCH_SIZE)
    )
