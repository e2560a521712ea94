"""Redaction and masking of secrets."""

from functools import partial
from pathlib import Path

import pytest

from rumorbench._utils.secrets import has_secrets, redact_secrets, scrub_secrets
from rumorbench.features.versions import compute_param_input_versions, compute_params_digest
from rumorbench.runner.param_serialization import serialize_params
from rumorbench.user_code.modules import describe_error
from rumorbench.user_code.source_hash import compute_source_digest

API_KEY = "sk-Zq81made0up0key"


@pytest.mark.parametrize(
    "make_params",
    [
        lambda key: {"api_key": key},
        lambda key: {"authToken": key},
        lambda key: {"headers": {"Authorization": f"Bearer {key}"}},
        lambda key: {"url": f"https://me:{key}@host/v1"},
        lambda key: {"urls": [f"https://host/v1?size=2&api_key={key}"]},
    ],
)
def test_credential_is_redacted_and_excluded_from_digests(make_params):
    assert has_secrets(make_params(API_KEY))
    assert API_KEY not in str(redact_secrets(make_params(API_KEY))) + scrub_secrets(
        f"refused {API_KEY}", make_params(API_KEY)
    )
    assert compute_params_digest(make_params(API_KEY)) == compute_params_digest(make_params("another-key"))
    assert compute_source_digest(partial(dict, **make_params(API_KEY))) == compute_source_digest(
        partial(dict, **make_params("another-key"))
    )


@pytest.mark.parametrize("name", ["max_tokens", "pad_token", "tokenizer", "key", "author", "use_auth"])
def test_parameter_with_secret_like_name_is_not_redacted(name):
    first_params, second_params = ({name: True}, {name: False}) if name == "use_auth" else ({name: "64"}, {name: "128"})
    assert not has_secrets(first_params) and redact_secrets(first_params) == first_params
    assert compute_params_digest(first_params) != compute_params_digest(second_params)


AMBIGUOUS_SECRETS = [
    lambda value: {"rumor_token": value},
    lambda value: {"signature": value},
    lambda value: {"options": {"secret": value}},
    lambda value: {"weights": {"password": len(value)}},
    lambda value: {"url": f"https://host/v1?key={value}"},
]


@pytest.mark.parametrize("make_params", AMBIGUOUS_SECRETS)
def test_ambiguous_secret_is_masked_and_changes_digest(make_params):
    first, second = make_params(API_KEY), make_params("council")
    assert API_KEY not in str(serialize_params(first))
    assert serialize_params(first) == serialize_params(first) != serialize_params(second)
    assert compute_params_digest(first) != compute_params_digest(second)
    assert compute_source_digest(partial(dict, **first)) != compute_source_digest(partial(dict, **second))


@pytest.mark.parametrize("make_params", AMBIGUOUS_SECRETS)
def test_mask_depends_on_signing_key(make_params, monkeypatch, tmp_path):
    stored_params = serialize_params(make_params(API_KEY))
    assert redact_secrets(stored_params) == stored_params  # otherwise `submit` would reject the result
    monkeypatch.setattr("platformdirs.user_state_path", lambda name: tmp_path / "another user")
    assert serialize_params(make_params(API_KEY)) != stored_params


def test_credentials_file_is_not_hashed():
    Path("login.json").touch()
    assert compute_param_input_versions({"credentials": "login.json"}) == {}


def test_error_description_redacts_source_line_and_environment_secrets(monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", API_KEY)
    with pytest.raises(ValueError, match="made0up") as environment_error:
        int(API_KEY)
    with pytest.raises(TypeError) as literal_error:
        int(api_key="typed-into-the-file")
    assert "made0up" not in describe_error(environment_error.value)
    assert 'int(api_key="***")' in describe_error(literal_error.value)
