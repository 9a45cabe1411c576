"""The optimizer, with a rate of their own for new vocabulary rows."""

import json
from typing import Any

import torch
from torch import Tensor

from deplot_ft.config import TrainConfig
from deplot_ft.model.lora import NEW_ROWS
from deplot_ft.model.network import EMBEDDING, HEAD
from deplot_ft.model.weights import Model


class Optimizer:
    """Build it once the model is on its device: it holds views of the weights."""

    def __init__(self, model: Model, config: TrainConfig, first_new_row: int) -> None:
        self.model, self.clip = model, config.clip
        self._slices: list[tuple[Tensor, Tensor, slice]] = []
        groups = self._groups(config, first_new_row)
        self.trained = [weight for group in groups for weight in group["params"]]
        self.inner: Any
        if config.optimizer == "adamw":
            self.inner = torch.optim.AdamW(groups, config.lr, fused=True)
        else:
            from transformers.optimization import Adafactor

            self.inner = Adafactor(groups, config.lr, scale_parameter=False, relative_step=False)

    def _groups(self, config: TrainConfig, first_new_row: int) -> list[dict[str, Any]]:
        matrices: list[Tensor] = []
        others, new_rows = [], []
        for name, weight in self.model.named_parameters():
            if not weight.requires_grad:
                continue
            if name.endswith(NEW_ROWS):
                new_rows.append(weight)
            elif name in (EMBEDDING, HEAD) and first_new_row < len(weight):
                # Old rows are large, so at a rate that suits the model new ones would hardly move.
                others.append(self._slice(weight, slice(first_new_row)))
                new_rows.append(self._slice(weight, slice(first_new_row, None)))
            else:
                (matrices if weight.ndim > 1 and name not in (EMBEDDING, HEAD) else others).append(weight)
        return [
            {"params": matrices, "peak": config.lr, "weight_decay": config.weight_decay},
            {"params": others, "peak": config.lr, "weight_decay": 0.0},
            {"params": new_rows, "peak": config.new_token_lr, "weight_decay": 0.0},
        ]

    def _slice(self, weight: Tensor, rows: slice) -> Tensor:
        self._slices.append((weight.detach()[rows], weight, rows))
        return self._slices[-1][0]

    @torch.no_grad()
    def update(self, rate_share: float, gradient_scale: Tensor, loss: Tensor) -> Tensor:
        """Scales and clips the gradients, and applies them unless they or the loss are not finite. Gives their norm."""
        for view, weight, rows in self._slices:
            view.grad = None if weight.grad is None else weight.grad[rows]
        gradients = [weight.grad for weight in self.trained if weight.grad is not None]
        norm = torch.nn.utils.get_total_norm(gradients).to(loss.device) * gradient_scale
        clipping = (self.clip / (norm + 1e-6)).clamp(max=1) if self.clip else 1
        for group in self.inner.param_groups:
            group["lr"] = group["peak"] * rate_share

        unusable = ~(norm.isfinite() & loss.isfinite())
        if isinstance(self.inner, torch.optim.AdamW):
            # As with GradScaler: the fused kernel scales or skips in its one pass, and the host need not wait to know.
            self.inner.grad_scale = 1 / (gradient_scale * clipping)  # type: ignore[attr-defined]
            self.inner.found_inf = unusable.float()  # type: ignore[attr-defined]
            self.inner.step()
        elif not unusable:
            torch._foreach_mul_(gradients, gradient_scale * clipping)
            self.inner.step()
        self.discard_gradients()
        return norm

    def discard_gradients(self) -> None:
        self.inner.zero_grad()
        self.model.zero_grad()

    def trained_tensors(self) -> dict[str, Tensor]:
        return {str(index): weight.detach().to("cpu", copy=True) for index, weight in enumerate(self.trained)}

    @torch.no_grad()
    def load_trained_tensors(self, tensors: dict[str, Tensor]) -> None:
        for index, weight in enumerate(self.trained):
            weight.copy_(tensors[str(index)])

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
