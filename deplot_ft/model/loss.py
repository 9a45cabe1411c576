"""The training loss: summed over target tokens, so that any split of a batch adds up to the same number."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from deplot_ft.data.collator import IGNORED, Batch
from deplot_ft.model.kernels import training_linear
from deplot_ft.model.network import Architecture, Encode, Network
from deplot_ft.model.weights import Model


class ModuleNetwork(Network):
    """Calls the model's own layers, so that adapters in them take part."""

    def __init__(
        self,
        architecture: Architecture,
        model: Model,
        recompute: bool,
        compiled: bool,
        after_linear: nn.Module | None = None,
    ) -> None:
        """`after_linear` takes each linear layer's name, inputs and outputs, and gives the outputs."""
        super().__init__(architecture, dict(model.named_parameters()), recompute, compiled)
        self.modules, self.after_linear = dict(model.named_modules()), after_linear

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        outputs = training_linear(self.modules[name], inputs)
        return self.after_linear(name, inputs, outputs) if self.after_linear else outputs

    def embed(self, tokens: Tensor) -> Tensor:
        return self.modules["decoder.embed_tokens"](tokens)


class TokenLoss(nn.Module):
    """Takes a batch that is still on the CPU, and gives each sample's summed loss."""

    def __init__(
        self,
        model: Model,
        autocast: torch.dtype | None = None,
        recompute: bool = False,
        frozen_encoder: Encode | None = None,
        compiled: bool = False,
    ) -> None:
        super().__init__()
        self.model, self.autocast, self.frozen_encoder = model, autocast, frozen_encoder
        architecture = Architecture.of(model.config.to_dict())
        # transformers runs what our network does not: dropout, and other activations.
        self.network = None
        if architecture and not model.config.text_config.dropout_rate:
            self.network = ModuleNetwork(architecture, model, recompute, compiled)
        elif recompute:
            for half in (model.encoder, model.decoder):  # The whole model does not declare support for it.
                half.gradient_checkpointing_enable({"use_reentrant": False})

    def forward(self, batch: Batch) -> Tensor:
        return self.token_losses(batch).sum(1)

    def token_losses(self, batch: Batch) -> Tensor:
        """(batch, tokens), and zero on padding."""
        device = self.model.device
        patches, counts = batch["flattened_patches"], batch["attention_mask"].count_nonzero(1).tolist()
        # Found on the CPU: asking a GPU how many tokens are real would stall it.
        real = (batch["labels"] != IGNORED).flatten().nonzero()[:, 0].to(device, non_blocking=True)
        labels = batch["labels"].to(device, non_blocking=True)
        encoded = list(self.frozen_encoder(_unpadded(patches, counts))) if self.frozen_encoder else None
        with torch.autocast(device.type, self.autocast, enabled=self.autocast is not None):
            if self.network:
                encoded = encoded or list(self.network.encode_each(_unpadded(patches, counts)))
                logits = self.network.logits(
                    self.network.decode(labels, torch.cat(encoded), counts).flatten(0, 1)[real]
                )
            else:
                logits = self._plain_logits(batch, labels, encoded).flatten(0, 1)[real].float()
        losses = F.cross_entropy(logits, labels.flatten()[real], reduction="none")
        return losses.new_zeros(labels.numel()).index_put((real,), losses).view_as(labels)

    def _plain_logits(self, batch: Batch, labels: Tensor, encoded: list[Tensor] | None) -> Tensor:
        return self.model(
            flattened_patches=batch["flattened_patches"].to(labels.device) if encoded is None else None,
            encoder_outputs=None if encoded is None else (pad_sequence(encoded, batch_first=True),),
            attention_mask=batch["attention_mask"].to(labels.device),
            decoder_input_ids=F.pad(
                labels[:, :-1].clamp(min=0), (1, 0), value=self.model.config.decoder_start_token_id
            ),
            use_cache=False,
        ).logits


def _unpadded(patches: Tensor, counts: list[int]) -> list[Tensor]:
    return [image[:count] for image, count in zip(patches, counts, strict=True)]
