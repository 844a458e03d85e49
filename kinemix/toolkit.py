"""The parts that the window and the command line are built from, for other front ends too.

The names are listed in `toolkit.pyi`, and imported on first use. Unlike those of `kinemix` itself,
they may change between versions.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("kinemix", __file__)
