"""A fair benchmark for rumor detectors.

The public API is `__all__` and `rumorbench.training`. `__init__.pyi` lists the names. They are imported lazily, so
registering a plugin imports no heavy library.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
