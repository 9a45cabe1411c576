"""Lets one patch stand for its identical neighbours. About 40% of a chart's patches go, and half of the encoder's time.

Attention counts the patch that is kept as many times as it stands for, so only the others' positions are lost. That
costs a point or two of RMS-F1, so only `--fast` merges.
"""

import torch
from torch import Tensor

from deplot_ft.data.patches import equal_neighbours, has_detail
from deplot_ft.model.network import Network

SQUARE = 2  # Patches a side. Larger squares change what DePlot writes.
TOLERANCE = 0.1  # Standard deviations of the image: about five grey levels.
FEWEST_PATCHES = 256  # With fewer there is no time to gain.


def encode_merged(network: Network, patches: Tensor) -> Tensor:
    """One output for each patch, as from `Network.encode`. Patches that were merged share theirs."""
    rows, columns = map(int, patches[:, :2].amax(0))
    if len(patches) < max(FEWEST_PATCHES, rows * columns):  # A sparse recipe has no whole grid.
        return network.encode(patches, [len(patches)])
    grid = patches.view(rows, columns, -1)
    stand_ins = equal_neighbours(grid, SQUARE, TOLERANCE, apart=has_detail(grid, TOLERANCE))
    kept, places, counts = stand_ins.unique(return_inverse=True, return_counts=True)
    return network.encode(patches[kept], [len(kept)], counts.log())[places]


def without_repeats(encoded: Tensor) -> tuple[Tensor, Tensor]:
    """The different rows, and the attention bias that makes each count as often as it came."""
    rows, counts = torch.unique(encoded, dim=0, return_counts=True)
    return rows, counts.log()
