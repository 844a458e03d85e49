"""3D motion capture from one ordinary camera.

>>> take = kinemix.track("dance.mp4", kinemix.Settings(height=1.82))
>>> kinemix.export(take, "dance.bvh")

The names are listed in `__init__.pyi`. Each is imported when it is first used, so that
importing kinemix costs nothing.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
