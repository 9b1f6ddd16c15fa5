"""PoKE: a conditional VAE whose latent predicts the strategy, which mixes a codebook and denoises the exemplars."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from poke_esc import config
from poke_esc.knowledge.transitions import history_features
from poke_esc.models import latent
from poke_esc.models.base import Batch, Gold, Lesson, RememberingModel, label_loss
from poke_esc.models.evidence import Evidence
from poke_esc.models.heads import Head, Standardise
from poke_esc.models.latent import Gaussian
from poke_esc.models.reading import read_exemplars
from poke_esc.nn.backbone import Backbone
from poke_esc.nn.replies import Plan

DRAWS = 128  # from the prior, to average over it or to pick one that agrees with a strategy


class Poke(RememberingModel):
    """The paper's model over any backbone, and its ablations, each of which is a setting."""

    noise: Tensor

    def __init__(self, settings: config.Model, backbone: Backbone, strategies: Sequence[str], query_width: int) -> None:
        super().__init__(settings, backbone, strategies, query_width)
        count, width, hidden, size = len(strategies), backbone.width, settings.hidden, settings.latent
        self.vector_width = vector = 2 * width if settings.features else width
        features = [len(history_features((), 0, strategies)), query_width] if settings.features else []
        self.prior_network = Head([vector] * 3 + features, hidden, 2 * size, settings.dropout)
        known = 2 * size + count * settings.strategy_input
        self.recognition_network = Head([vector, known], hidden, 2 * size, settings.dropout)
        self.strategy_head = nn.Linear(size, count)
        self.latent_projection = nn.Linear(size, width)
        self.codebook = nn.Parameter(torch.randn(count, width))
        self.embed_exemplars: Callable[[Sequence[str]], Tensor] = partial(read_exemplars, backbone, layers=0)
        self.exemplar_scale = Standardise(vector)
        self.exemplar_projection = nn.Linear(vector, width)
        steering = settings.mixed_strategy + bool(settings.exemplars)
        self.add_memory(settings.variational + steering)
        self.gates = nn.Parameter(torch.zeros(steering, width)) if settings.steer and steering else None
        half = torch.randn(DRAWS // 2, size)
        self.register_buffer("noise", torch.cat([half, -half]))

    def calibrate(self, batch: Batch, replies: Tensor) -> None:
        replies, stored = replies[:, : self.vector_width], self.settings.exemplars and self.settings.exemplar_layers
        self.prior_network.standardise.fit(self.condition(batch.vectors, batch.evidence))
        self.recognition_network.standardise.fit(F.pad(replies, (0, self.recognition_network.widths[1])))
        self.exemplar_scale.fit(batch.evidence.index.vectors[:, : self.vector_width] if stored else replies)

    def condition(self, vectors: Tensor, evidence: Evidence) -> Tensor:
        """The paper's x: context, post and situation."""
        sources = vectors[..., : self.vector_width].flatten(1)
        return torch.cat([sources, evidence.features.to(sources.device)], dim=1) if self.settings.features else sources

    def prior(self, vectors: Tensor, evidence: Evidence) -> Gaussian:
        """p(z|x). Without the latent variable it is a point, which only the strategy head reads."""
        prior = Gaussian.of(self.prior_network(self.condition(vectors, evidence)))
        return prior if self.settings.variational else Gaussian(prior.mean, torch.full_like(prior.mean, -torch.inf))

    def posterior(self, prior: Gaussian, reply: Tensor, strategy: Tensor) -> Gaussian:
        """q(z|x, r), as a correction to the prior, through which it sees x. A variant also reads the strategy."""
        if not self.settings.variational:
            return prior
        inputs = [reply[:, : self.vector_width], prior.mean, prior.log_variance]
        if self.settings.strategy_input:
            inputs.append(F.one_hot(strategy + 1, len(self.codebook) + 1)[:, 1:])
        change = Gaussian.of(self.recognition_network(torch.cat(inputs, dim=1)))
        return Gaussian(prior.mean + change.mean, prior.log_variance + change.log_variance)

    def divergence(self, posterior: Gaussian, prior: Gaussian) -> Tensor:
        """The KL term, summed over the rows."""
        return latent.kl_divergence(posterior, prior).sum() if self.settings.variational else prior.mean.new_zeros(())

    def strategy_log_probs(self, z: Tensor, evidence: Evidence) -> Tensor:
        """log p(y|z) `[B, draws, Y]`: the head on z, joined with the previous strategy's row of T."""
        logits, row = self.strategy_head(z), self.transitions[evidence.previous.to(z.device), None]
        if self.settings.transitions != "none":
            logits = logits + (row.log() if self.settings.transitions == "log" else row)
        return logits.log_softmax(2)

    def average(self, prior: Gaussian, evidence: Evidence) -> Tensor:
        """log p(y|x) `[B, Y]`: the mean of p(y|z) over fixed draws from the prior."""
        return self.strategy_log_probs(prior.draw(self.noise), evidence).logsumexp(1) - math.log(DRAWS)

    def forecast(self, batch: Batch) -> Tensor:
        return self.average(self.prior(batch.vectors, batch.evidence), batch.evidence)

    def draw(self, prior: Gaussian, evidence: Evidence, strategy: Tensor, noise: Tensor, uniform: Tensor) -> Tensor:
        """A z `[B, Z]` from the prior that agrees with each row's `strategy`, or a plain one where that is -1."""
        draws = prior.draw(noise)
        chosen = strategy.clamp(min=0)[:, None, None].expand(-1, draws.shape[1], 1)
        agreement = self.strategy_log_probs(draws, evidence).gather(2, chosen)[..., 0]
        return latent.resample(draws, agreement * (strategy >= 0)[:, None], uniform)

    def plan_from(self, batch: Batch, z: Tensor, strategy: Tensor) -> Plan:
        """The memory `[z, s, e]`. Where `strategy` is not -1, its one-hot stands in for p(y|z)."""
        settings, evidence, weights = self.settings, batch.evidence, None
        probs = self.strategy_log_probs(z[:, None], evidence)[:, 0].exp()
        probs = torch.where(strategy[:, None] >= 0, F.one_hot(strategy.clamp(min=0), probs.shape[1]), probs)
        slots = [self.latent_projection(z)] * settings.variational
        slots += [latent.mix_strategies(self.codebook, probs)] * settings.mixed_strategy
        if settings.exemplars:
            present, tags = evidence.exemplars >= 0, evidence.index.strategies[evidence.exemplars]
            weights = latent.exemplar_weights(tags.to(z.device), present.to(z.device), probs * settings.denoise)
            slots.append(self.exemplar_projection(latent.denoise(self.exemplar_vectors(evidence), weights)))
        plan = replace(self.remembering(batch.views, slots), weights=weights)
        if self.gates is None or plan.memory is None:
            return plan
        return replace(plan, steer=(self.gates * plan.memory[:, -len(self.gates) :]).sum(1))

    def plan(self, batch: Batch) -> Plan:
        noise = np.stack([stream.standard_normal(self.noise.shape, np.float32) for stream in batch.streams])
        prior, strategy = self.prior(batch.vectors, batch.evidence), batch.strategy
        z = self.draw(prior, batch.evidence, strategy, torch.from_numpy(noise).to(strategy.device), batch.uniform())
        return self.plan_from(batch, z, strategy if batch.commit else torch.full_like(strategy, -1))

    def teach(self, batch: Batch, gold: Gold) -> Lesson:
        """NLL + β·KL + λ·(−log p[y]). Validation draws z from the prior, given the gold strategy, as scoring does."""
        settings, evidence, labels, training = gold.settings, batch.evidence, gold.strategy, self.training
        prior = self.prior(batch.vectors, evidence)
        posterior = self.posterior(prior, gold.reply, labels)
        recognised = posterior.draw(torch.randn(len(labels), 1, self.settings.latent).to(labels.device))

        forcing, source, uniform = torch.rand(3, len(labels)).to(labels.device)
        share = latent.gold_share(gold.progress, settings.strategy_annealing, settings.gold_floor)
        forced = labels.where(forcing < share, -1)
        noise = torch.randn(len(labels), *self.noise.shape).to(labels.device)
        guessed = self.draw(prior, evidence, forced if training else labels, noise, uniform).detach()
        z = guessed.where(source[:, None] < settings.prior_share, recognised[:, 0]) if training else guessed
        plan = self.plan_from(batch, z, forced if training or not share else labels)

        kl, forecast = self.divergence(posterior, prior), self.average(prior, evidence)
        recovered = label_loss(self.strategy_log_probs(recognised, evidence)[:, 0], labels)
        foreseen = label_loss(forecast, labels)
        # Inference has only the prior, so a model that is shown prior draws also learns the strategy from them.
        strategy = recovered + foreseen if settings.prior_share else recovered
        joint = latent.kl_weight(gold.progress, settings.kl_annealing) * kl + settings.strategy_weight * strategy
        logged = {"kl": kl, "strategy_from_posterior": recovered, "strategy_from_prior": foreseen}
        return Lesson(
            plan, joint if training else foreseen, logged | {"accuracy": (forecast.argmax(1) == labels).sum()}
        )

    def exemplar_vectors(self, evidence: Evidence) -> Tensor:
        """h(e_i) `[B, K, D]`: stored with the index or, as in the paper, encoded now so that gradients reach them."""
        if self.settings.exemplar_layers:
            vectors = evidence.index.vectors[evidence.exemplars].to(self.noise.device).float()
        else:
            rows, places = evidence.exemplars.unique(return_inverse=True)
            texts = [evidence.index.entries[row].text for row in rows.tolist()]
            vectors = self.embed_exemplars(texts)[places.to(self.noise.device)]
        return self.exemplar_scale(vectors[..., : self.vector_width])
