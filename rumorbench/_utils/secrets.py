"""Redaction of keys, tokens and passwords from everything that is stored or printed.

A credential, such as `api_key`, changes no score and is no part of a cache key. An ambiguous secret, such as
`rumor_token` or `signature`, may be a parameter. A cache key includes its mask: an HMAC under the user's signing key.
"""

import hmac
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import platformdirs
from filelock import FileLock

from rumorbench._utils.files import compute_digest, stage_replacement

REDACTED = "***"
_MIN_SECRET_LENGTH = 4  # hiding every "1" in a message would make it unreadable
_CREDENTIAL_NAME = re.compile(
    r"(^|_)(password|passwd|passphrase|pwd|credentials?|authorization|(api|app|client)_secret"
    r"|(api|access|secret|private|client|subscription|licen[cs]e|auth|app|openai|anthropic|hf|wandb)_?keys?"
    r"|(api|access|auth|hf|bearer|refresh|session)_?token)$"
)
_AMBIGUOUS_NAME = re.compile(r"(^|_)(secret|auth|bearer|cookie|signature|token)$")
_SECRET_FILE_NAME = re.compile(
    r"^\.|\.(env|pem)$|secret|passw|credential|login|auth(?!or)|cookie|key(?!word)|token(?!iz)"
)
_MASK = re.compile(r"\*\*\*[0-9a-f]{16}")
# A tokenizer's special tokens are settings.
_SPECIAL_TOKEN_NAME = re.compile(
    r"(^|_)(pad|cls|sep|mask|unk|bos|eos|start|end|stop|first|last|per|max|min|special)_token$"
)
_URL_LOGIN = re.compile(r"(?<=://)[^/?#\s]+(?=@)")
_URL_FIELD = re.compile(r"(?<=[?&;#])([\w.-]+)=([^&;#\s'\"]+)")
_STRING_ASSIGNMENT = re.compile(r"""([\w-]+)(['"]?\]?\s*[=:]\s*)(['"])(.+?)\3""")
_MIN_ENVIRONMENT_SECRET_LENGTH = 12  # a short value, such as that of USE_AUTH=true, is a setting


def _normalize_name(name: object) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))).lower()


def is_secret_name(name: object) -> bool:
    """Return True for `api_key`, `authToken` or `X-Api-Key`, and False for `max_tokens` or `pad_token`."""
    normalized_name = _normalize_name(name)
    return bool(
        _CREDENTIAL_NAME.search(normalized_name) or _AMBIGUOUS_NAME.search(normalized_name)
    ) and not _SPECIAL_TOKEN_NAME.search(normalized_name)


def is_secret_file(path: Path) -> bool:
    """Return whether the name of `path` suggests that its content is a secret."""
    return bool(_SECRET_FILE_NAME.search(path.name.lower()))


def _is_secret_field(name: str) -> bool:
    return is_secret_name(name) or name.lower() in ("key", "sig")


def is_credential(name: object, value: Any) -> bool:
    """Return whether `value` is a secret that changes no score. A number is not: it may be a lexicon weight."""
    return isinstance(value, str | None) and bool(_CREDENTIAL_NAME.search(_normalize_name(name)))


def is_ambiguous_secret(name: object, value: Any) -> bool:
    """Return whether `value` is set, must not be stored, and may change a score."""
    return value is not None and is_secret_entry(name, value) and not is_credential(name, value)


def get_state_directory() -> Path:
    """Return the user's private directory. It is outside the cache, which may be shared or copied."""
    return platformdirs.user_state_path("rumorbench")


def read_signing_key() -> bytes:
    """Return the user's private random key, and create it on first use."""
    path = get_state_directory() / "signing-key"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with stage_replacement(path) as temporary_path:
                temporary_path.touch(0o600)
                temporary_path.write_bytes(os.urandom(32))
    return path.read_bytes()


def compute_keyed_digest(value: Any) -> str:
    """Return an HMAC of the JSON-like `value`, which cannot be brute-forced without the signing key."""
    return hmac.new(read_signing_key(), f"keyed digest {compute_digest(value)}".encode(), "sha256").hexdigest()[:16]


def _is_mask(value: Any) -> bool:
    return isinstance(value, str) and bool(_MASK.fullmatch(value))


def contains_mask(value: Any) -> bool:
    """Return whether `value` contains the mask that replaces a secret in a stored result."""
    return bool(_MASK.search(str(value)))


def hide_secret(name: object, value: Any) -> str:
    """Return the constant placeholder, or `value` itself if it is already a mask."""
    return value if _is_mask(value) else REDACTED


def mask_secret(name: object, value: Any) -> str:
    """Return the placeholder for a credential, or a mask derived from `value` for an ambiguous secret."""
    if value is None or _is_mask(value) or is_credential(name, value):
        return hide_secret(name, value)
    return REDACTED + compute_keyed_digest(ascii(value))


type SecretEncoder = Callable[[object, Any], str]


def redact_secrets(value: Any, encode: SecretEncoder = hide_secret) -> Any:
    """Return a copy of `value` with secret entries and URL keys replaced by `encode`, and URL logins hidden."""
    if isinstance(value, Mapping):
        return {
            name: encode(name, member) if is_secret_entry(name, member) else redact_secrets(member, encode)
            for name, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact_secrets(member, encode) for member in value]
    if isinstance(value, str):
        text = _URL_LOGIN.sub(REDACTED, value)
        return _URL_FIELD.sub(
            lambda match: f"{match[1]}={encode(match[1], match[2])}" if _is_secret_field(match[1]) else match[0], text
        )
    return value


def is_secret_entry(name: object, value: Any) -> bool:
    """Return whether `name` and `value` form a secret entry. None counts, so setting it changes no cache key."""
    return is_secret_name(name) and not isinstance(value, bool)


def iter_secrets(value: Any, is_secret: bool = False) -> Iterator[str]:
    """Yield the strings in `value` that `redact_secrets` hides."""
    if isinstance(value, Mapping):
        for name, member in value.items():
            yield from iter_secrets(member, is_secret or is_secret_entry(name, member))
    elif isinstance(value, list | tuple):
        for member in value:
            yield from iter_secrets(member, is_secret)
    elif is_secret and value is not None:
        yield from (str(value), str(value).rpartition(" ")[2])  # the second is what follows "Bearer"
    elif isinstance(value, str):
        url_secrets = [login.rpartition(":")[2] for login in _URL_LOGIN.findall(value)]
        url_secrets += [text for name, text in _URL_FIELD.findall(value) if _is_secret_field(name)]
        yield from (*url_secrets, *map(unquote, url_secrets))


def has_secrets(value: Any) -> bool:
    """Return whether `redact_secrets` would hide any string in `value`."""
    return any(iter_secrets(value))


def find_environment_secrets() -> dict[str, str]:
    """Return a mapping from each secret in the environment to the name of its variable."""
    variables = ((name, value) for name, value in os.environ.items() if is_secret_name(name) and name != "PWD")
    return {value: name for name, value in variables if len(value) >= _MIN_ENVIRONMENT_SECRET_LENGTH}


def contains_any_secret(content: bytes, settings: Any) -> bool:
    """Return whether `content` contains a secret from `settings` or from the environment."""
    secrets = {*iter_secrets(settings), *find_environment_secrets()}
    return any(secret.encode(errors="replace") in content for secret in secrets if secret)


def scrub_secrets(text: str, settings: Any) -> str:
    """Return `text` without the secrets from `settings` or from the environment."""
    for secret in sorted({*iter_secrets(settings), *find_environment_secrets()}, key=len, reverse=True):
        if len(secret) >= _MIN_SECRET_LENGTH:
            text = text.replace(secret, REDACTED)
    # A traceback quotes source lines, such as `Client(api_key="...")`.
    text = _STRING_ASSIGNMENT.sub(
        lambda match: f"{match[1]}{match[2]}{match[3]}{REDACTED}{match[3]}" if is_secret_name(match[1]) else match[0],
        text,
    )
    return str(redact_secrets(text))
