"""Import hooks that load user modules from in-memory source, so that the code that runs is the code that was hashed.

Python's own loader may use stale bytecode after a quick edit, and a job would pick up an edit made during a run.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from rumorbench.user_code.file_recorder import FileRecorder
from rumorbench.user_code.modules import (
    get_module_file,
    get_top_level_package,
    is_user_module,
    list_loaded_user_modules,
)


class ModuleSource(NamedTuple):
    """The path and content of a module's source file."""

    file: Path
    text: bytes


class InMemorySourceLoader(SourceFileLoader):
    """Loads a module from `source`, and records the files that the module reads on import."""

    def __init__(self, name: str, source: ModuleSource) -> None:
        super().__init__(name, str(source.file))
        self.source = source
        self.file_recorder = FileRecorder()

    def exec_module(self, module: ModuleType) -> None:
        """Execute `module` while recording its file accesses."""
        with self.file_recorder.record():
            super().exec_module(module)

    def get_code(self, fullname: str | None) -> CodeType:
        """Compile the in-memory source, bypassing the bytecode cache."""
        return compile(self.source.text, self.source.file, "exec", dont_inherit=True)


def create_module_spec(name: str, source: ModuleSource) -> ModuleSpec:
    """Return a spec that loads the module `name` from `source`."""
    spec = spec_from_file_location(name, source.file, loader=InMemorySourceLoader(name, source))
    assert spec
    return spec


class _SourceFinder:
    def __init__(self, sources: Mapping[str, ModuleSource], directories: Sequence[Path] | None) -> None:
        self.sources, self.directories = sources, directories

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in self.sources:
            return create_module_spec(name, self.sources[name])
        spec = PathFinder.find_spec(name, path) if name not in sys.stdlib_module_names else None
        if spec and spec.origin and spec.origin.endswith(".py") and is_user_module(name, spec.origin):
            file = Path(spec.origin)
            if self.directories is None or any(map(file.is_relative_to, self.directories)):
                return create_module_spec(name, ModuleSource(file, file.read_bytes()))
        if spec is None and any(source_name.startswith(f"{name}.") for source_name in self.sources):
            return ModuleSpec(name, None, is_package=True)  # a namespace package from another machine
        return None


def install_source_finder(sources: Mapping[str, ModuleSource]) -> None:
    """In a job process, import the modules in `sources` from memory and other user modules from their files."""
    sys.meta_path.insert(0, _SourceFinder(sources, None))


class _PluginFinder(_SourceFinder):
    """Tracks the changes that the current plugin files made to the import system. It stays on `sys.meta_path`."""

    def __init__(self, directories: Sequence[Path]) -> None:
        super().__init__({}, directories)
        self.added_paths = [entry for entry in dict.fromkeys(map(str, directories)) if not _is_on_path(entry)]
        self.is_enabled = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return super().find_spec(name, path) if self.is_enabled else None

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        sys.path.extend(self.added_paths)
        PathFinder.invalidate_caches()

    def uninstall(self) -> None:
        sys.meta_path.remove(self)
        sys.path[:] = [entry for entry in sys.path if entry not in self.added_paths]


def _get_plugin_finder() -> _PluginFinder | None:
    return next((finder for finder in sys.meta_path if isinstance(finder, _PluginFinder)), None)


@contextmanager
def track_plugin_imports() -> Iterator[None]:
    """Track the modules that the block imports from plugin directories, so that the next run reimports them."""
    finder = _get_plugin_finder() or _PluginFinder([])
    was_enabled, finder.is_enabled = finder.is_enabled, True
    try:
        yield
    finally:
        finder.is_enabled = was_enabled


def reset_plugin_imports(directories: Sequence[Path]) -> None:
    """Unload the previous plugin files and their imports, and make the modules in `directories` importable."""
    if previous_finder := _get_plugin_finder():
        for name, file in list_loaded_user_modules().items():
            if get_loaded_source(sys.modules[name]) or any(map(file.is_relative_to, previous_finder.added_paths)):
                unload_module(name)
        previous_finder.uninstall()
    _PluginFinder(directories).install()


def _is_on_path(directory: str) -> bool:
    return any(Path(entry).absolute() == Path(directory) for entry in sys.path)


def is_in_plugin_directory(file: Path) -> bool:
    """Return whether `file` is under the directory of a plugin file."""
    finder = _get_plugin_finder()
    return bool(finder and any(map(file.is_relative_to, finder.directories or ())))


def unload_module(name: str) -> None:
    """Remove the module `name` from `sys.modules`, so that the next import executes it again."""
    if name != "__main__" and (get_module_file(sys.modules.get(name)) or "").endswith(".py"):
        module = sys.modules.pop(name)
        parent, _, child = name.rpartition(".")
        if parent in sys.modules and vars(sys.modules[parent]).get(child) is module:
            delattr(sys.modules[parent], child)


def get_loaded_source(module: ModuleType) -> ModuleSource | None:
    """Return the source that `module` executed, or None unless `InMemorySourceLoader` loaded it."""
    loader = vars(module).get("__loader__")
    return loader.source if isinstance(loader, InMemorySourceLoader) else None


def get_import_recorder(name: str) -> FileRecorder | None:
    """Return the recorder of the files that the module `name` read on import, if there is one."""
    loader = vars(sys.modules[name]).get("__loader__") if name in sys.modules else None
    return loader.file_recorder if isinstance(loader, InMemorySourceLoader) else None


def collect_job_sources(hashed_sources: Mapping[str, ModuleSource]) -> dict[str, ModuleSource]:
    """Return the sources that a job process needs: `hashed_sources`, and those that this process imported."""
    loaded_sources = {
        name: source for name in list_loaded_user_modules() if (source := get_loaded_source(sys.modules[name]))
    }
    return {name: source for name, source in {**hashed_sources, **loaded_sources}.items() if name != "__main__"}


class EmbeddedModules:
    """The user's modules that a saved model imports while it predicts."""

    def __init__(self, sources: Mapping[str, ModuleSource], modules: Mapping[str, ModuleType]) -> None:
        self.sources = dict(sources)
        self.modules = dict(modules)
        """The modules that are already imported, with their state. The others are imported from `sources`."""

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Shadow the process's modules of the same names during the block."""
        finder, shadowed_modules = _SourceFinder(self.sources, []), self._pop_modules()
        sys.modules.update(self.modules)
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            self.modules = self._pop_modules()
            sys.modules.update(shadowed_modules)

    def _pop_modules(self) -> dict[str, ModuleType]:
        packages = set(map(get_top_level_package, self.sources))
        return {
            name: sys.modules.pop(name)
            for name in list(sys.modules)
            if packages and get_top_level_package(name) in packages
        }
