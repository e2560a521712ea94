"""The shared trainer of all torch detectors. Every name except `Schedule` imports torch on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
