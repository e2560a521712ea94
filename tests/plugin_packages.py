"""Simulates the installation of a plugin package."""

import os
from pathlib import Path


def install_plugin(monkeypatch, package, module, source=None, directory="site"):
    """Put `directory` on the import path, and register `module` as an entry point of `package`, as pip does."""
    directory = Path(directory).absolute()
    (dist_info := directory / f"{module}-1.dist-info").mkdir(parents=True)
    (dist_info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    (dist_info / "entry_points.txt").write_text(f"[rumorbench]\n{package} = {module}\n")
    if source:
        (directory / f"{module}.py").write_text(source)
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)
