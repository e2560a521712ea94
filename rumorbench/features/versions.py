"""The versions of a job's dependencies other than its dataset, as a mapping stored in results and cache entries."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from rumorbench._utils import revisions
from rumorbench._utils.dependency_key import DependencyKey, DependencyType
from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.file_hash import compute_path_digest
from rumorbench._utils.files import compute_digest
from rumorbench._utils.secrets import hide_secret, is_ambiguous_secret, is_credential, is_secret_entry, mask_secret
from rumorbench.plugin.huggingface import find_cached_revision
from rumorbench.plugin.params import params_to_dict
from rumorbench.plugin.specs import FeaturizerSpec
from rumorbench.user_code.file_recorder import FileRecorder
from rumorbench.user_code.file_versions import compute_file_versions, refresh_file_version
from rumorbench.user_code.import_hook import ModuleSource, get_import_recorder, get_loaded_source
from rumorbench.user_code.module_lookup import find_module_file
from rumorbench.user_code.modules import list_loaded_user_modules
from rumorbench.user_code.source_hash import (
    CodeHasher,
    CodeVersion,
    compute_module_digest,
    compute_source_digest,
    find_library_version,
)


@dataclass(frozen=True)
class FeaturizerSet:
    """The featurizer specs with the user's parameter overrides. Create one instance per run."""

    specs: Mapping[str, FeaturizerSpec]
    overrides: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    hasher: CodeHasher = field(default_factory=CodeHasher, repr=False)
    file_recorder: FileRecorder = field(default_factory=FileRecorder, repr=False)
    """The files that user code has accessed in this process during this run."""
    _code: dict[str, CodeVersion | RumorbenchError] = field(default_factory=dict, repr=False)
    _current_versions: dict[str, str] = field(default_factory=dict, repr=False)

    def precompute_versions(self) -> Self:
        """Compute the version of every featurizer now, before a job can mutate the values that it covers."""
        for name in self.specs:
            try:
                self.get_versions(name)
            except RumorbenchError as error:  # raised again only in the jobs that use this featurizer
                self._code[name] = error
        return self

    def get_code_version(self, name: str) -> CodeVersion:
        """Return the version of the code of the featurizer `name`, without its parameters."""
        if name not in self._code:
            self._code[name] = self.hasher.compute_version(self.specs[name].build)
        if isinstance(code := self._code[name], RumorbenchError):
            raise code
        return code

    def get_versions(self, name: str) -> dict[str, str]:
        """Return the FEATURIZER and SETTINGS entries of the featurizer `name`."""
        code_key, settings_key = DependencyType.FEATURIZER.format_key(name), DependencyType.SETTINGS.format_key(name)
        if code_key not in self._current_versions:
            spec = self.specs[name]
            defaults_digest = compute_params_digest(params_to_dict(spec.params))
            self._current_versions[code_key] = compute_digest(
                revisions.SERVING, self.get_code_version(name).digest, spec.revision, defaults_digest
            )
            self._current_versions[settings_key] = compute_params_digest(drop_credentials(self.overrides.get(name, {})))
        return {key: self._current_versions[key] for key in (code_key, settings_key)}

    def list_changed_keys(self, used: Mapping[str, str], use_original_location: bool = True) -> list[str]:
        """Return the keys of `used` whose versions are no longer current.

        With `use_original_location`, a file that the job opened by a relative path, and that this working directory
        lacks, is looked up where the job found it. A cache that projects share must not do that.
        """
        return [key for key, version in used.items() if not self._is_current(key, version, use_original_location)]

    def _is_current(self, key: str, version: str, use_original_location: bool) -> bool:
        dependency_type, name = DependencyKey.from_string(key)
        match dependency_type:
            case DependencyType.READ | DependencyType.EXISTS | DependencyType.LIST:
                return refresh_file_version(key, version, use_original_location) == version
            case DependencyType.LIBRARY:  # the job may have added its directory to sys.path
                return find_library_version(name) in ("", version)
            case DependencyType.FEATURIZER | DependencyType.SETTINGS:
                return name in self.specs and self.get_versions(name)[key] == version
            case DependencyType.FILE:
                return compute_path_digest(Path(name).expanduser()) == version
            case DependencyType.MODEL:  # a model that is not downloaded counts as unchanged
                return not _is_existing_path(name) and find_cached_revision(name) in (None, version)
            case DependencyType.MODULE:
                code_digest, _, recorded_path = version.partition(" ")
                file = find_module_file(name) or Path(recorded_path)  # the job may have added its directory to sys.path
                return file.is_file() and compute_module_digest(ModuleSource(file, file.read_bytes())) == code_digest
            case _:
                return False


def compute_dependencies(code: CodeVersion, files: FileRecorder) -> dict[str, str]:
    """Return the entries for the libraries of `code`, the inputs in `files`, and the files read on import."""
    for recorder in filter(None, map(get_import_recorder, code.module_names)):
        files.include(recorder)
    libraries = {DependencyType.LIBRARY.format_key(package): version for package, version in code.libraries.items()}
    return libraries | compute_file_versions(files, code.module_names)


def compute_params_digest(params: Mapping[str, Any]) -> str:
    """Return a digest of `params`, whose values may have any type. An ambiguous secret is hashed by its mask."""
    masks = {
        name: mask_secret(name, compute_source_digest([value]))
        for name, value in params.items()
        if is_ambiguous_secret(name, value)
    }
    return compute_source_digest(_blank_secrets(params) | masks)


def compute_portable_digest(params: Mapping[str, Any]) -> str:
    """Return a digest of `params` that excludes all secrets, and so is the same for every user."""
    return CodeHasher(hide_secret).compute_version(_blank_secrets(params)).digest


def _blank_secrets(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if is_secret_entry(name, params[name]) else params[name] for name in sorted(params)}


def drop_credentials(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return `params` without the secrets that change no score."""
    return {name: value for name, value in params.items() if not is_credential(name, value)}


def compute_param_input_versions(params: Mapping[str, Any]) -> dict[str, str]:
    """Return the entries for the files, directories and downloaded hub models that `params` names."""
    versions = {}
    for name in _iter_strings(params):
        if _is_existing_path(name):
            versions[DependencyType.FILE.format_key(name)] = compute_path_digest(Path(name).expanduser())
        elif revision := find_cached_revision(name):
            versions[DependencyType.MODEL.format_key(name)] = revision
    return versions


def _iter_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fsdecode(value)
    elif isinstance(value, Mapping):
        yield from _iter_strings([member for name, member in value.items() if not is_secret_entry(name, member)])
    elif isinstance(value, list | tuple | set | frozenset):
        for member in value:
            yield from _iter_strings(member)


def _is_existing_path(text: str) -> bool:
    """Return whether `text` is an existing path. Punctuation alone, such as "." or "/", is not."""
    path = os.path.expanduser(text)  # noqa: PTH111 (Path raises on a name that is too long, or an unknown ~user)
    return bool(text.strip("./\\~ ")) and (os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH112, PTH113


def compute_new_module_versions(previous_names: Iterable[str], files: FileRecorder) -> dict[str, str]:
    """Return the entries for imported user modules, except `previous_names` and the outputs in `files`."""
    versions, excluded_names = {}, set(previous_names)
    for name, file in list_loaded_user_modules().items():
        if name not in excluded_names and not files.is_output(file):
            source = get_loaded_source(sys.modules[name]) or ModuleSource(file, file.read_bytes())
            relative_path = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else Path(file.name)
            versions[DependencyType.MODULE.format_key(name)] = (
                f"{compute_module_digest(source)} {relative_path.as_posix()}"
            )
    return versions
