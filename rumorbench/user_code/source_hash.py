"""Hashing of the code of a detector, featurizer or loader.

The digest covers the source of each user module that the code may import, and the values that the code
references: closures, arguments of partials, settings read at import. A bundled plugin is hashed by its source alone,
without importing it. Libraries and the harness are hashed by name; library versions are recorded separately.
"""

import copyreg
import dis
import functools
import hashlib
import inspect
import os
import sys
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from rumorbench._utils.distributions import describe_distributions
from rumorbench._utils.files import compute_digest
from rumorbench._utils.imports import resolve_target
from rumorbench._utils.logging import redirect_stdout_to_stderr
from rumorbench._utils.secrets import (
    REDACTED,
    SecretEncoder,
    find_environment_secrets,
    is_secret_entry,
    mask_secret,
    redact_secrets,
)
from rumorbench.user_code.ast_hash import iter_code_objects, parse_module, resolve_imported_names
from rumorbench.user_code.import_hook import ModuleSource, track_plugin_imports
from rumorbench.user_code.module_lookup import find_module_file, get_running_source, validate_code_is_current
from rumorbench.user_code.modules import (
    BUNDLED_PACKAGE,
    CORE_PACKAGE,
    get_module_file,
    get_top_level_package,
    is_bundled,
    is_user_module,
)

_STRUCT_ATTRIBUTES = ("__struct_fields__", "__struct_defaults__")


@dataclass(frozen=True)
class CodeVersion:
    """The digest and dependencies of some code. It contains no source text and no path."""

    digest: str
    module_names: frozenset[str] = frozenset()
    """The user's modules that it may import."""
    deferred_imports: frozenset[str] = frozenset()
    """The modules that its functions import when they are called."""
    libraries: Mapping[str, str] = field(default_factory=dict)
    """The distribution and version of each top-level package that its user code references."""


class CodeHasher:
    """Hashes the code of one run, and retains the sources so that jobs import exactly what was hashed."""

    def __init__(self, encode_secret: SecretEncoder = mask_secret) -> None:
        self.sources: dict[str, ModuleSource] = {}
        self._encode_secret = encode_secret

    def __reduce__(self) -> tuple[Any, ...]:
        """Omit the sources: jobs receive them separately, and a saved model must not contain them."""
        return CodeHasher, ()

    def compute_version(self, target: Any) -> CodeVersion:
        """Hash `target`: "module:name", a callable or any other value. An unhashable value gets a random digest."""
        modules = _ModuleCollector(self._encode_secret)
        hashed_value = target
        if isinstance(target, str):
            modules.add_module(target.partition(":")[0], is_target=True)
            if modules.may_read_settings:
                # An import error is reported later, when the code runs.
                with suppress(Exception, SystemExit), track_plugin_imports(), redirect_stdout_to_stderr():
                    hashed_value = [target, resolve_target(target)]
        try:
            code_digest = compute_digest(_ValueDescriber(modules).describe_value(hashed_value), modules.digests)
        except RecursionError:
            code_digest = uuid.uuid4().hex
        self.sources.update(modules.sources)
        packages = () if is_bundled(target) else sorted(modules.referenced_packages)
        libraries = {package: version for package in packages if (version := find_library_version(package))}
        return CodeVersion(code_digest, frozenset(modules.sources), frozenset(modules.deferred_imports), libraries)


def compute_source_digest(target: Any) -> str:
    """Return the digest of `target`, as `CodeHasher.compute_version` computes it."""
    return CodeHasher().compute_version(target).digest


def find_library_version(package: str) -> str:
    """Return the distribution and version that `import package` would load, or "" if it is not a library."""
    file = (
        find_module_file(package) if package not in (*sys.stdlib_module_names, CORE_PACKAGE, BUNDLED_PACKAGE) else None
    )
    return describe_distributions(file) if file and not is_user_module(package, file) else ""


def collect_sources(module_names: Iterable[str]) -> dict[str, ModuleSource]:
    """Return the sources of the user modules in `module_names` and of their transitive imports."""
    modules = _ModuleCollector(mask_secret)
    for name in module_names:
        modules.add_module(name)
    return modules.sources


def compute_module_digest(source: ModuleSource, encode_secret: SecretEncoder = mask_secret) -> str:
    """Return the digest of `source` and of the environment variables that it reads on import."""
    if source.file.suffix != ".py":  # compiled
        return hashlib.sha256(source.text).hexdigest()[:16]
    syntax = parse_module(source.text)
    environment = {name: os.environ.get(name) for name in syntax.environment_names}
    return compute_digest(syntax.digest, redact_secrets(environment, encode_secret))


class _ModuleCollector:
    """Collects the sources and digests of user and bundled modules, following their imports."""

    def __init__(self, encode_secret: SecretEncoder) -> None:
        self.encode_secret = encode_secret
        self.digests: dict[str, str] = {}
        self.sources: dict[str, ModuleSource] = {}
        self.deferred_imports: set[str] = set()
        self.referenced_packages: set[str] = set()
        self.roots: set[str] = set()
        """The import roots of the modules, which differ between checkouts."""
        self.may_read_settings = False
        self._packages = {BUNDLED_PACKAGE}
        self._visited_names: set[str] = set()

    def add_module(self, name: str, is_target: bool = False) -> None:
        package = get_top_level_package(name)
        self.referenced_packages.add(package)
        if name in self._visited_names or package == CORE_PACKAGE:
            return
        self._visited_names.add(name)
        if is_target:
            self._packages.add(package)
        elif (
            package not in self._packages
            and (package_file := find_module_file(package))
            and not is_user_module(package, package_file)
        ):
            return
        if package != BUNDLED_PACKAGE and "." in name:  # a bundled package's __init__ only lists the specs
            self.add_module(name.rpartition(".")[0])
        if (file := find_module_file(name)) and (package in self._packages or is_user_module(name, file)):
            loaded_module_source = get_running_source(vars(sys.modules[name])) if name in sys.modules else None
            self.add_source(name, loaded_module_source or ModuleSource(file, file.read_bytes()))

    def add_source(self, name: str, source: ModuleSource) -> None:
        if name in self.digests:
            return
        self.digests[name] = compute_module_digest(source, self.encode_secret)
        if source.file.suffix != ".py":
            return
        is_package, syntax = source.file.name == "__init__.py", parse_module(source.text)
        parent = name if is_package else name.rpartition(".")[0]
        if get_top_level_package(name) != BUNDLED_PACKAGE:
            self.sources[name] = source
            self.deferred_imports.update(syntax.list_deferred_imports(parent))
            self.roots.update(map(str, source.file.parents[name.count(".") + is_package :][:1]))
            self.may_read_settings |= syntax.has_import_time_calls
        for imported in syntax.list_imports(parent):
            self.add_module(imported)


class _ValueDescriber:
    """Converts objects to JSON-like values, and adds the modules that define their code to `modules`."""

    def __init__(self, modules: _ModuleCollector) -> None:
        self.modules = modules
        self._secrets = find_environment_secrets()
        self._visited_objects: dict[int, tuple[int, Any]] = {}

    def describe_value(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, complex, bytes):
            return ascii(value)
        if type(value) is str or isinstance(value, PurePath):
            return self._describe_text(str(value))
        if type(value) is tuple:
            return ["tuple", *map(self.describe_value, value)]
        if type(value) in (set, frozenset):
            return [
                "set",
                *sorted(compute_digest(_ValueDescriber(self.modules).describe_value(member)) for member in value),
            ]
        if id(value) in self._visited_objects:
            return self._visited_objects[id(value)][0]
        self._visited_objects[id(value)] = len(self._visited_objects), value  # the reference prevents reuse of its id
        if type(value) is list:
            return ["list", *map(self.describe_value, value)]
        if type(value) is dict:
            return self._describe_pairs(value.items())
        if isinstance(value, ModuleType):
            return self._describe_module(value)
        if isinstance(value, type):
            return self._describe_class(value)
        if isinstance(value, FunctionType):
            return self._describe_function(value)
        return self._describe_object(value)

    def _describe_text(self, text: str) -> str:
        for secret, variable in self._secrets.items():
            if secret in text:
                text = text.replace(secret, self.modules.encode_secret(variable, secret))
        for root in sorted(self.modules.roots, key=len, reverse=True):
            if text == root or text.startswith(root + os.sep):
                return ascii(["under", Path(text).relative_to(root).as_posix()])
        return ascii(redact_secrets(text, self.modules.encode_secret))

    def _describe_pairs(self, pairs: Iterable[tuple[Any, Any]]) -> Any:
        return [[self.describe_value(name), self._describe_named_value(name, value)] for name, value in pairs]

    def _describe_named_value(self, name: Any, value: Any) -> Any:
        # Only a string can be a secret: `token` may also be a function, or a weight in a lexicon.
        if not (isinstance(name, str) and isinstance(value, str | None) and is_secret_entry(name, value)):
            return self.describe_value(value)
        # The digest of its module covers a constant such as `TOKEN = r"\\w+"`, and is the same for every user.
        constants = (parse_module(source.text).constants for source in self.modules.sources.values())
        if any(module_constants.get(name) == value for module_constants in constants):
            return REDACTED
        return self.modules.encode_secret(name, value)

    def _describe_module(self, module: ModuleType) -> Any:
        name, file = module.__name__, get_module_file(module)
        is_namespace_package = file is None and "__path__" in vars(module)
        self.modules.add_module(name)
        if not is_namespace_package and not is_user_module(name, file):
            return name
        if source := get_running_source(vars(module)):
            self.modules.add_source(name, source)
        members = {key: member for key, member in vars(module).items() if not key.startswith("__")}
        return [name, self._describe_pairs(sorted(members.items()))]

    def _describe_class(self, value_type: type) -> Any:
        name, module = value_type.__qualname__, sys.modules.get(value_type.__module__)
        self.modules.add_module(value_type.__module__)
        if module and not is_user_module(value_type.__module__, get_module_file(module)):
            return [get_top_level_package(value_type.__module__), name]
        members = {
            key: member for key, member in vars(value_type).items() if _is_user_defined_member(key, member, module)
        }
        struct_attributes = [getattr(value_type, key, None) for key in _STRUCT_ATTRIBUTES]
        return [
            name,
            self.describe_value([value_type.__bases__, struct_attributes]),
            self._describe_pairs(sorted(members.items())),
        ]

    def _describe_function(self, function: FunctionType) -> Any:
        code, namespace = function.__code__, function.__globals__
        module = str(namespace.get("__name__"))
        bound_values = [
            self._describe_pairs(_iter_closure_values(function)),
            self._describe_pairs(_iter_default_values(function)),
        ]
        if (
            get_top_level_package(module) != BUNDLED_PACKAGE
            and "__file__" in namespace
            and not is_user_module(module, namespace["__file__"])
        ):
            self.modules.referenced_packages.add(get_top_level_package(module))
            return [get_top_level_package(module), function.__qualname__, bound_values]
        source = get_running_source(namespace)
        if source and Path(code.co_filename).absolute() == source.file:
            validate_code_is_current(code, source)
            self.modules.add_source(module, source)
            body_digest: Any = parse_module(source.text).compute_function_digest(code)
        else:
            body_digest = None
        if get_top_level_package(module) == BUNDLED_PACKAGE:
            return [module, body_digest, bound_values]
        global_names = sorted(_list_global_names(code) & namespace.keys())
        return [
            body_digest or self._describe_bytecode(code, namespace),
            bound_values,
            self._describe_pairs((name, namespace[name]) for name in global_names),
        ]

    def _describe_bytecode(self, code: CodeType, namespace: Mapping[str, Any]) -> Any:
        """Describe a function that has no source file, as in a notebook."""
        instructions = list(dis.get_instructions(code))
        for previous, instruction in zip(instructions, instructions[1:], strict=False):  # noqa: RUF007
            if instruction.opname == "IMPORT_NAME":
                names = list(previous.argval) if isinstance(previous.argval, tuple) else []
                for name in resolve_imported_names(instruction.argval, 0, names, ""):
                    self.modules.add_module(name)
                    self.modules.deferred_imports.add(name)
        constants = [
            self._describe_bytecode(constant, namespace)
            if isinstance(constant, CodeType)
            else self.describe_value(constant)
            for constant in code.co_consts
        ]
        return [code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_freevars, constants]

    def _describe_object(self, value: Any) -> Any:
        value_type = type(value)
        if value is os.environ:
            return "environ"
        if isinstance(value, property):
            return self.describe_value((value.fget, value.fset))
        if isinstance(value, functools.cached_property):
            return self.describe_value(value.func)
        if inspect.ismethod(value):
            return self.describe_value((value.__func__, value.__self__))
        if isinstance(value, staticmethod | classmethod) or (callable(value) and "__wrapped__" in dir(value)):
            return [value_type.__name__, self.describe_value(value.__wrapped__)]
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return [str(value.dtype), self.describe_value(value.detach().to_dense().cpu().double().numpy())]
        if (value_type.__module__, value_type.__name__) == ("numpy", "ndarray") and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        try:  # the state that pickle would store
            reducer = copyreg.dispatch_table.get(value_type)
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            return self._describe_unpicklable(value)
        if isinstance(reduced, str):
            return reduced
        # The last two elements are iterators over a list's or a dict's items.
        return self.describe_value([value_type, *reduced[:3], *(list(items or ()) for items in reduced[3:5])])

    def _describe_unpicklable(self, value: Any) -> Any:
        value_type = type(value)
        if isinstance(value, Mapping):
            return self._describe_pairs(value.items())
        if get_top_level_package(value_type.__module__) in (
            *sys.stdlib_module_names,
            CORE_PACKAGE,
        ):  # such as a lock or an open file
            return value_type.__qualname__
        return uuid.uuid4().hex


def _is_user_defined_member(name: str, member: Any, module: ModuleType | None) -> bool:
    """Return False for the members that Python adds to a class, which differ between Python versions."""
    if not name.startswith(("__", "_abc_")):
        return True
    member = inspect.unwrap(getattr(member, "__func__", member)) if callable(member) else None
    file = get_module_file(module)
    return isinstance(member, FunctionType) and "annotate" not in name and file in (None, member.__code__.co_filename)


def _iter_closure_values(function: FunctionType) -> Iterable[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not bound yet
            yield name, cell.cell_contents


def _iter_default_values(function: FunctionType) -> Iterable[tuple[str, Any]]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    yield from zip(reversed(names), reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()


def _list_global_names(code: CodeType) -> set[str]:
    instructions = (
        instruction for inner_code in iter_code_objects(code) for instruction in dis.get_instructions(inner_code)
    )
    return {instruction.argval for instruction in instructions if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
