"""Fine-tune and run DePlot and Pix2Struct: chart image in, data table out."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi are imported on first use, so that `import deplot_ft` leaves torch and CUDA alone.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
