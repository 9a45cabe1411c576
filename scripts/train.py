"""`deplot-ft train` as a file, for `accelerate launch`, `torchrun` and `srun`."""

import sys

from deplot_ft.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
