"""Training the model itself: its replies' likelihood, and whatever loss it adds."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from poke_esc import config
from poke_esc.models.base import Batch, Gold, Model
from poke_esc.models.reading import REPLY, Encode
from poke_esc.models.windows import targets
from poke_esc.training.examples import Examples, Part
from poke_esc.training.trainer import batches

TRAINED_TOKENS = 64
VALID_PARTS = 64  # the same ones each time: enough to rank checkpoints, at a third of the cost on ESConv
POOL_STEPS = 16
HEAD_PACE = 0.4  # a wide matrix moves its output much further in a step than an adapter does
FULL_PACE = 0.03  # pretrained weights need far smaller steps than adapters
SCRATCH_PACE = 0.25  # at the full rate a new encoder's states collapse into one, and the replies ignore the context


class WritingTask:
    name = "training"

    def __init__(self, model: Model, settings: config.Training, encode: Encode | None, examples: Examples) -> None:
        self.model, self.settings, self.encode, self.examples = model, settings, encode, examples
        self.module: nn.Module = model
        most = VALID_PARTS * (1 if model.settings.one_pass else 4)
        self.valid: Sequence[Part] = random.Random(0).sample(examples.valid, min(most, len(examples.valid)))

    def epoch(self, draws: random.Random) -> list[list[Part]]:
        """A step's parts are alike in length, so that processes which share them finish together."""
        parts = draws.sample(self.examples.train, len(self.examples.train))
        size = max(1, round(self.settings.batch * len(parts) / self.examples.train_rows))
        steps: list[list[Part]] = []
        for pool in batches(parts, POOL_STEPS * size):
            for part in sorted(pool, key=lambda part: part.reply_tokens):
                if not steps or sum(len(each.rows) for each in steps[-1]) + len(part.rows) / 2 > self.settings.batch:
                    steps.append([])
                steps[-1].append(part)
        return draws.sample(steps, len(steps))

    def pace(self, parameter: str) -> float:
        if self.model.settings.tuning == "scratch" and parameter.startswith("backbone.") and ".layers." in parameter:
            return SCRATCH_PACE
        if parameter.startswith(("backbone.encoder", "backbone.decoder", "backbone.embedding", "backbone.head")):
            return FULL_PACE if self.model.settings.tuning == "full" else 1.0
        return HEAD_PACE if "network" in parameter or "projection" in parameter else 1.0

    def measure(self, part: Part, progress: float) -> dict[str, Tensor]:
        model, examples, device = self.model, self.examples, self.model.backbone.device
        reading, labels = model.read([part.window], self.encode), examples.gold[part.rows].to(device)
        streams = [np.random.default_rng([torch.initial_seed(), row]) for row in part.rows]
        batch = replace(Batch.of(reading, examples.evidence.select(part.rows)), streams=streams)
        emotions, felt = model.settings.emotions, part.window.conversation.emotion.casefold()
        emotion = torch.full_like(labels, emotions.index(felt) if felt in emotions else -1)
        lesson = model.teach(batch, Gold(labels, emotion, reading.vectors[:, REPLY], progress, self.settings))
        replies = targets(model.backbone, [part.window], TRAINED_TOKENS)
        nll = model.backbone.surprise(replies, lesson.plan).sum()
        sizes = {"tokens": torch.tensor(sum(map(len, replies))), "examples": torch.tensor(len(labels))}
        return {"loss": nll + lesson.loss, "nll": nll, **lesson.logged, **sizes}
