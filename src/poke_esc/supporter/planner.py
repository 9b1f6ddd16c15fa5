"""A model folder made ready to run: it reads conversations, retrieves, forecasts the strategy and plans replies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np
import torch

from poke_esc.dialogue import Turn
from poke_esc.models.base import Batch
from poke_esc.models.evidence import Evidence, gather_evidence, query_ids
from poke_esc.models.poke import Poke
from poke_esc.models.reading import Encode, Reading
from poke_esc.models.windows import Window
from poke_esc.nn.device import choose_runtime
from poke_esc.nn.replies import Plan
from poke_esc.results import Exemplar
from poke_esc.supporter.memo import Prefixes, Vectors
from poke_esc.training.folder import open_folder


@dataclass(frozen=True)
class Prepared:
    """All that one encoder pass gives, a row a target: any number of replies can be planned from it."""

    contexts: list[tuple[Turn, ...]]
    reading: Reading
    queries: torch.Tensor
    evidence: Evidence
    probs: np.ndarray


class Planner:
    """It has caches, so one thread at a time may `prepare`.

    Queries and plans are worked out example by example. A float product rounds a little differently in another batch,
    and int8 would magnify that into another reply.
    """

    def __init__(self, model: str | Path | None, device: str, precision: str, pretrained: Sequence[str]) -> None:
        folder = open_folder(model)
        self.manifest, self.index = folder.manifest, folder.index()
        self.networks = networks = folder.networks(choose_runtime(device, precision, True), pretrained).finished()
        self.model, self.backbone, self.strategies = networks.model, networks.backbone, networks.strategies
        self.decoding, self.offsets = networks.config.decoding, networks.model.strategy_offsets.cpu().numpy()
        self.encode: Encode | None = Prefixes(self.backbone) if self.model.settings.one_pass else None
        self.embed = Vectors(networks.retriever.embed_replies)
        if isinstance(self.model, Poke):  # or each plan for an example would encode its exemplars again
            self.model.embed_exemplars = Vectors(self.model.embed_exemplars)

    @torch.inference_mode()
    def prepare(self, windows: Sequence[Window], own: Sequence[str] = ()) -> Prepared:
        """Earlier turns that have no strategy are tagged from the same pass. `own` is as in `gather_evidence`."""
        networks = self.networks
        unknown = [networks.unlabelled(w.conversation, range(w.first, w.targets[-1])) for w in windows]
        wide = [replace(w, targets=(*turns, *w.targets)) for w, turns in zip(windows, unknown, strict=True)]
        reading = self.model.read(wide, self.encode)
        ends = list(accumulate(len(window.targets) for window in wide))
        rows = [range(end - len(window.targets), end) for window, end in zip(wide, ends, strict=True)]
        if any(unknown):
            vectors = reading.vectors[
                [row for some, turns in zip(rows, unknown, strict=True) for row in some[: len(turns)]]
            ]
            asked = [replace(w, targets=tuple(turns)) for w, turns in zip(windows, unknown, strict=True)]
            tags = networks.tag(asked, vectors, self.embed).split([len(turns) for turns in unknown])
            windows = [
                replace(window, conversation=networks.labelled(window.conversation, turns, probs))
                for window, turns, probs in zip(windows, unknown, tags, strict=True)
            ]
        reading = reading.select([row for some, turns in zip(rows, unknown, strict=True) for row in some[len(turns) :]])
        queries = torch.empty(len(reading.views), 0)
        if self.model.settings.retrieves:
            queries = torch.cat([networks.retriever.query([q]) for q in query_ids(networks.retriever, windows)]).cpu()
        evidence = gather_evidence(windows, queries, self.index, self.strategies, self.model.settings.exemplars, own)
        probs = self.model.forecast(Batch.of(reading, evidence)).exp()
        contexts = [window.conversation.turns[:target] for window in windows for target in window.targets]
        return Prepared(contexts, reading, queries, evidence, probs.double().cpu().numpy())

    @torch.inference_mode()
    def plan(
        self, prepared: Prepared, rows: list[int], strategies: Sequence[int], streams: Sequence[np.random.Generator]
    ) -> Plan:
        """A plan for each of `rows` with its strategy, or with none in mind where that is -1."""
        plans = []
        for row, group in groupby(zip(rows, strategies, streams, strict=True), key=lambda item: item[0]):
            _, chosen, own = zip(*group, strict=True)
            batch = Batch.of(prepared.reading.select([row] * len(own)), prepared.evidence.select([row] * len(own)))
            strategy = torch.tensor(chosen, device=self.backbone.device)
            plans.append(self.model.plan(replace(batch, strategy=strategy, streams=own, commit=self.decoding.commit)))
        return Plan.join(plans)

    @torch.inference_mode()
    def fit(self, prepared: Prepared, row: int, strategy: int, texts: Sequence[str]) -> np.ndarray:
        """How well the retriever finds that each text suits the row's conversation, and is typical of the strategy."""
        if not self.model.settings.retrieves:
            return np.zeros(len(texts))
        wanted = prepared.queries[row] + self.index.centres.get(strategy, 0.0)
        return (self.networks.retriever.embed_replies(texts) @ wanted).numpy()

    def name(self, strategy: int) -> str | None:
        return self.strategies[strategy] if self.model.has_strategies else None

    def probabilities(self, prepared: Prepared, row: int) -> dict[str, float]:
        """Each strategy's, from likeliest to least likely."""
        if not self.model.has_strategies:
            return {}
        return dict(sorted(zip(self.strategies, prepared.probs[row].tolist(), strict=True), key=lambda item: -item[1]))

    def exemplars(self, prepared: Prepared, row: int, plan: Plan, planned: int) -> list[Exemplar]:
        """A row's exemplars by their weight in row `planned` of its plan, and among equals by closeness."""
        if plan.weights is None:
            return []
        found = zip(prepared.evidence.exemplars[row].tolist(), plan.weights[planned].tolist(), strict=True)
        entries = [(self.index.entries[place], weight) for place, weight in found if place >= 0]
        names = (*self.strategies, "")
        exemplars = [Exemplar(e.text, names[e.strategy], weight, e.conversation) for e, weight in entries]
        return sorted(exemplars, key=lambda exemplar: -exemplar.weight)
