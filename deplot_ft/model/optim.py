"""The optimizer, and the rates at which fine-tuning moves each weight."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from deplot_ft.model.lora import NEW_ROWS
from deplot_ft.model.network import EMBEDDING, HEAD
from deplot_ft.model.weights import Model
from deplot_ft.settings.config import TrainConfig

ROUNDING_FLOOR = 1e-3  # As a share of the row's mean gradient.


class Rows:
    """Some rows of a matrix, with a rate of their own."""

    def __init__(self, weight: Tensor, rows: slice) -> None:
        self.weight, self.rows, self.trained = weight, rows, weight.detach()[rows]

    def collect(self) -> None:
        self.trained.grad = None if self.weight.grad is None else self.weight.grad[self.rows]

    def apply(self) -> None:
        """They are a view, so the step has moved them already."""


class SharedRows:
    """Scattered rows of a matrix, stepped as `weight[rows] += features @ step`, so that alike rows move alike.

    `features` is (rows, any number), and the step's gradient is `features.T @ weight.grad[rows]`. Without features,
    each row takes its own step.
    """

    def __init__(self, weight: Tensor, rows: Tensor, features: Tensor | None = None) -> None:
        self.weight, self.rows, self.features = weight, rows, features
        self.trained = weight.new_zeros(len(rows) if features is None else features.shape[1], weight.shape[1])

    def collect(self) -> None:
        if self.weight.grad is not None:
            gradient = self.weight.grad[self.rows]
            self.trained.grad = gradient if self.features is None else self.features.T @ gradient

    def apply(self) -> None:
        self.weight.index_add_(0, self.rows, self.trained if self.features is None else self.features @ self.trained)
        self.trained.zero_()


@dataclass(frozen=True)
class Group:
    members: Sequence[Tensor | Rows | SharedRows]
    peak_lr: float
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.999)


def tuning_groups(model: Model, config: TrainConfig, first_new_row: int) -> list[Group]:
    matrices: list[Tensor] = []
    others, new_rows = list[Tensor | Rows](), list[Tensor | Rows]()
    for name, weight in model.named_parameters():
        if not weight.requires_grad:
            continue
        if name.endswith(NEW_ROWS):
            new_rows.append(weight)
        elif name in (EMBEDDING, HEAD) and first_new_row < len(weight):
            # Embedding rows are large, so new ones would hardly move at the model's learning rate.
            others.append(Rows(weight, slice(first_new_row)))
            new_rows.append(Rows(weight, slice(first_new_row, None)))
        elif weight.ndim > 1 and name not in (EMBEDDING, HEAD):
            matrices.append(weight)
        else:
            others.append(weight)
    return [
        Group(matrices, config.lr, config.weight_decay),
        Group(others, config.lr),
        Group(new_rows, config.new_token_lr),
    ]


class Optimizer:
    """Build it once the model is on its device: it holds views of the weights."""

    def __init__(self, groups: Sequence[Group], kind: str = "adamw", clip: float = 1.0) -> None:
        self.clip = clip
        self._parts = [each for group in groups for each in group.members if not isinstance(each, Tensor)]
        members = [[each if isinstance(each, Tensor) else each.trained for each in group.members] for group in groups]
        self.trained = [tensor for tensors in members for tensor in tensors]
        settings = [
            {"params": tensors, "peak": group.peak_lr, "weight_decay": group.weight_decay, "betas": group.betas}
            for tensors, group in zip(members, groups, strict=True)
        ]
        self.inner: Any
        if kind == "adamw":
            self.inner = torch.optim.AdamW(settings, fused=True)
        else:
            from transformers.optimization import Adafactor

            self.inner = Adafactor(settings, groups[0].peak_lr, scale_parameter=False, relative_step=False)

    @property
    def state_bytes(self) -> int:
        return 2 * sum(tensor.nbytes for tensor in self.trained) if isinstance(self.inner, torch.optim.AdamW) else 0

    @torch.no_grad()
    def step(self, lr_share: float, gradient_scale: Tensor, loss: Tensor) -> Tensor:
        """Scales and clips the gradients, and applies them unless they or the loss are not finite. Gives their norm."""
        for part in self._parts:
            part.collect()
        gradients = [weight.grad for weight in self.trained if weight.grad is not None]
        norm = torch.nn.utils.get_total_norm(gradients).to(loss.device) * gradient_scale
        clipping = (self.clip / (norm + 1e-6)).clamp(max=1) if self.clip else 1
        for group in self.inner.param_groups:
            group["lr"] = group["peak"] * lr_share

        unusable = ~(norm.isfinite() & loss.isfinite())
        if isinstance(self.inner, torch.optim.AdamW):
            # As with GradScaler: the fused kernel scales or skips in its one pass, and the host need not wait to know.
            self.inner.grad_scale = 1 / (gradient_scale * clipping)  # type: ignore[attr-defined]
            self.inner.found_inf = unusable.float()  # type: ignore[attr-defined]
            self.inner.step()
            self._damp_rounding()
        elif not unusable:
            torch._foreach_mul_(gradients, gradient_scale * clipping)
            self.inner.step()
        for part in self._parts:
            if part.trained.grad is not None:
                part.apply()
        self.discard_gradients()
        return norm

    def _damp_rounding(self) -> None:
        """A gradient that cancels out leaves only rounding, which Adam scales up and which differs between layouts.

        That shows in shared rows, whose rates are the highest. A larger `eps` would hold back rare letters.
        With v Adam's second moment, the step is scaled by √v / (√v + ROUNDING_FLOOR · the row's mean √v).
        """
        for part in self._parts:
            if isinstance(part, SharedRows) and part.trained.grad is not None:
                size = self.inner.state[part.trained]["exp_avg_sq"].sqrt()
                part.trained.mul_((size / (size + ROUNDING_FLOOR * size.mean(1, keepdim=True))).nan_to_num())

    def discard_gradients(self) -> None:
        self.inner.zero_grad()
        for part in self._parts:
            part.weight.grad = None

    def state_tensors(self) -> dict[str, Tensor]:
        """Flat, for safetensors. A name says whether its value was a plain number."""
        return {
            json.dumps([index, key, torch.is_tensor(value)]): torch.as_tensor(value).cpu()
            for index, entries in self.inner.state_dict()["state"].items()
            for key, value in entries.items()
        }

    def load_state_tensors(self, tensors: dict[str, Tensor]) -> None:
        state: dict[int, dict[str, Any]] = {}
        for name, tensor in tensors.items():
            index, key, is_tensor = json.loads(name)
            state.setdefault(index, {})[key] = tensor.clone() if is_tensor else tensor.item()
        self.inner.load_state_dict({**self.inner.state_dict(), "state": state})
