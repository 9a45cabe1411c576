"""`deplot-ft predict` as a file, for `accelerate launch` and `torchrun`."""

import sys

from deplot_ft.cli import main

if __name__ == "__main__":
    main(["predict", *sys.argv[1:]])
