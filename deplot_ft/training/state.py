"""Where a run stands. With the weights and the optimizer's state, this is all that resuming needs."""

from dataclasses import asdict, dataclass, field
from typing import Any

from deplot_ft.judging.gate import Reading


@dataclass
class RunState:
    step: int = 0
    """Steps done. The rate, the place in the data and each rank's random state all follow from it."""
    history: list[Reading] = field(default_factory=list)
    non_finite_steps: list[int] = field(default_factory=list)
    skipped_this_epoch: int = 0
    log_bytes: int = 0
    """The length of metrics.jsonl. Rows beyond it belong to steps that will be taken again."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "RunState":
        return cls(**{**content, "history": [Reading(**reading) for reading in content["history"]]})

    @property
    def best(self) -> Reading:
        return max(self.history, key=ranking)

    @property
    def is_evaluated(self) -> bool:
        return bool(self.history) and self.history[-1].step == self.step


def ranking(reading: Reading) -> tuple[float, float]:
    """The loss breaks ties, as between two scores of 0 or of 100."""
    return reading.merit, -reading.loss
