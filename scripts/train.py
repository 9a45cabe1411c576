"""`deplot-ft train` as a file, for `accelerate launch`, `torchrun` and `srun`.

The work begins at `run` in deplot_ft/commands/train.py.
"""

import sys

from deplot_ft.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
