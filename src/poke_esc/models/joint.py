"""BlenderBot-Joint (Liu et al., 2021): the decoder writes a strategy token, and then the reply."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from poke_esc import config
from poke_esc.models.base import Batch, Model
from poke_esc.models.latent import resample
from poke_esc.nn.backbone import Backbone
from poke_esc.nn.replies import Plan


class Joint(Model):
    """The previous strategy's token leads the decoder's input, since the one-pass encoder reads no labels."""

    draws_strategy_only = True

    def __init__(self, settings: config.Model, backbone: Backbone, strategies: Sequence[str], query_width: int) -> None:
        super().__init__(settings, backbone, strategies, query_width)
        self.tokens = torch.tensor(backbone.add_tokens([*strategies, "Start"]))

    def opening(self, batch: Batch) -> Plan:
        return replace(super().plan(batch), prefix=self.tokens[batch.evidence.previous, None])

    def forecast(self, batch: Batch) -> Tensor:
        replies = self.backbone.start(self.opening(batch))
        states = self.backbone.decode(replies.leads, replies).unflatten(0, (len(batch.views), -1))[:, -1]
        return (states.float() @ self.backbone.embed(self.tokens[:-1].tolist()).T).log_softmax(1)

    def plan(self, batch: Batch) -> Plan:
        strategy = batch.strategy
        if (strategy < 0).any():
            forecast = self.forecast(batch)
            every = torch.arange(forecast.shape[1], device=strategy.device).expand_as(forecast)
            strategy = strategy.where(strategy >= 0, resample(every, forecast, batch.uniform()))
        written = torch.stack([batch.evidence.previous, strategy.cpu()], dim=1)
        return replace(self.opening(batch), prefix=self.tokens[written])
