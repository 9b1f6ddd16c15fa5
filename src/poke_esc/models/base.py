"""What a model is to the one trainer, decoding loop and scorer: it turns a `Batch` into a `Plan`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from poke_esc import config
from poke_esc.errors import PokeError
from poke_esc.models.evidence import Evidence
from poke_esc.models.reading import REPLY, Encode, Reading, read_apart, read_once
from poke_esc.models.windows import Window
from poke_esc.nn.adapters import add_adapters, add_dropout
from poke_esc.nn.backbone import Backbone
from poke_esc.nn.replies import Plan, View

ADAPTER_DROPOUT = 0.05
SCRATCH_DROPOUT = 0.1
GAIN_PACE = 4.0  # so that a gain can reach 1 within an epoch


@dataclass(frozen=True)
class Batch:
    """What is known of each example before its reply is written. Nothing here has read the reply."""

    views: list[View]
    vectors: Tensor
    """`[B, 3, 2D]`: the context's, the post's and the situation's, and zero where absent."""
    evidence: Evidence
    strategy: Tensor
    """`[B]`: the one to write with, or -1 for none in mind."""
    streams: Sequence[np.random.Generator] = ()
    """A row's draws come from its own, so that its batch cannot change them."""
    commit: bool = True

    @classmethod
    def of(cls, reading: Reading, evidence: Evidence) -> "Batch":
        undecided = torch.full((len(reading.vectors),), -1, device=reading.vectors.device)
        return cls(reading.views, reading.vectors[:, :REPLY], evidence, undecided)

    def uniform(self) -> Tensor:
        return torch.tensor([stream.random() for stream in self.streams], device=self.vectors.device)


@dataclass(frozen=True)
class Gold:
    """What only training knows. A label is -1 where it is missing, and `progress` runs from 0 to 1."""

    strategy: Tensor
    emotion: Tensor
    reply: Tensor
    progress: float
    settings: config.Training


@dataclass(frozen=True)
class Lesson:
    """A plan to learn the replies under, a `loss` to add to theirs, and figures to log: all summed over the rows."""

    plan: Plan
    loss: Tensor | float = 0.0
    logged: dict[str, Tensor] = field(default_factory=dict)


def label_loss(log_probs: Tensor, gold: Tensor) -> Tensor:
    """Summed over the rows that have a label."""
    return F.nll_loss(log_probs, gold, ignore_index=-1, reduction="sum")


class Model(nn.Module):
    """The backbone alone, which writes from the context. Other models override `plan`, and `forecast` if they have one.

    What has `requires_grad` is what training changes, and with the buffers it is what a folder holds.
    """

    transitions: Tensor
    strategy_shares: Tensor
    strategy_offsets: Tensor
    draws_strategy_only = False
    """Whether `plan` draws nothing but a strategy from `forecast`. Its likelihoods are then summed, and exact."""

    def __init__(self, settings: config.Model, backbone: Backbone, strategies: Sequence[str], query_width: int) -> None:
        super().__init__()
        self.settings, self.backbone = settings, backbone
        self.frozen_encoder = _open_for_training(backbone, settings)
        count = len(strategies)
        self.register_buffer("transitions", torch.full((count + 1, count), 1 / count))
        self.register_buffer("strategy_shares", torch.full((count,), 1 / count))
        self.register_buffer("strategy_offsets", torch.zeros(count))

    @property
    def has_strategies(self) -> bool:
        return type(self).forecast is not Model.forecast

    def read(self, windows: Sequence[Window], encode: Encode | None = None) -> Reading:
        encode = encode or self.backbone.encode
        if self.settings.one_pass:
            return read_once(self.backbone, windows, encode)
        return read_apart(self.backbone, windows, encode, self.settings.context_turns)

    def calibrate(self, batch: Batch, replies: Tensor) -> None:
        """See a sample of the train split, with its replies' vectors and no views, before the first step."""

    def forecast(self, batch: Batch) -> Tensor:
        """log p(y|x) `[B, Y]`. A model that does not override this is given no strategy and no strategy score."""
        return self.strategy_shares.log().expand(len(batch.views), -1)

    def plan(self, batch: Batch) -> Plan:
        return Plan([View(view.context) for view in batch.views])

    def teach(self, batch: Batch, gold: Gold) -> Lesson:
        """Training's plan. Here it is `plan` with the gold strategy, and the forecast learns that strategy."""
        plan = self.plan(replace(batch, strategy=gold.strategy))
        if not self.has_strategies:
            return Lesson(plan)
        forecast = self.forecast(batch)
        loss, right = label_loss(forecast, gold.strategy), (forecast.argmax(1) == gold.strategy).sum()
        return Lesson(plan, gold.settings.strategy_weight * loss, {"strategy": loss, "accuracy": right})


class RememberingModel(Model):
    """One that puts `slots` vectors before the keys and values of every decoder self-attention layer."""

    def add_memory(self, slots: int) -> None:
        # The memory starts silent: untrained keys draw attention from the conversation, and an epoch does not undo it.
        shape = self.backbone.decoder.shape
        self.gains = nn.Parameter(torch.zeros(shape.layers, 2 * shape.key_heads, slots))

    def remembering(self, views: list[View], slots: Sequence[Tensor]) -> Plan:
        """A plan whose memory is these vectors, each `[B, D]`."""
        if not slots:
            return Plan(views)
        return Plan(views, F.layer_norm(torch.stack(list(slots), dim=1), [self.backbone.width]), GAIN_PACE * self.gains)


def _open_for_training(backbone: Backbone, settings: config.Model) -> bool:
    """Choose what learns in the backbone, and say whether its encoder stays frozen."""
    if backbone.decoder_only and not settings.one_pass:
        raise PokeError(
            f"{backbone.checkpoint.name} is decoder-only, so it cannot read each source apart and in both directions, "
            "as the paper does. Use an encoder-decoder backbone, or the poke preset."
        )
    if settings.tuning != "adapters":
        backbone.requires_grad_(True)
        if settings.tuning == "scratch":
            add_dropout(backbone, SCRATCH_DROPOUT)
            backbone.favour_recent()
        return False
    frozen = backbone.decoder_only and settings.frozen_encoder
    if frozen:
        backbone.separate_encoder()
    backbone.markers.requires_grad_(not frozen)
    add_adapters(backbone.decoder, settings.rank, ADAPTER_DROPOUT)
    if not backbone.decoder_only:
        add_adapters(backbone.encoder, settings.rank, ADAPTER_DROPOUT)
    return frozen
