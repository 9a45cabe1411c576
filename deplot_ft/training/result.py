"""What `train` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from deplot_ft.judging.findings import Finding, Verdict


@dataclass(frozen=True)
class TrainResult:
    out: Path
    status: Literal["finished", "stopped"]
    """`stopped`: a checkpoint waits for `resume=True`."""
    step: int
    initial_score: float | None
    """RMS-F1, or ANLS for answers, at step 0. None if the run was stopped before that was known."""
    final_score: float | None
    """At the last evaluation."""
    best_score: float | None
    best_step: int | None
    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def best(self) -> Path:
        return self.out / "best"

    @property
    def final(self) -> Path:
        return self.out / "final"

    def to_json(self) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name != "out"}
        return {**stored, "findings": [finding.to_json() for finding in self.findings]}

    @classmethod
    def from_json(cls, out: Path, content: dict[str, Any]) -> "TrainResult":
        findings = tuple(Finding(f["code"], f["evidence"], f["example"], f["fatal"]) for f in content["findings"])
        return cls(**{**content, "out": out, "findings": findings})
