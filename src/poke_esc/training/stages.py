"""The stages of a training run, in order. Each leaves a file in the work folder, from which a rerun picks it up."""

import random
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from safetensors.torch import load_file
from torch import Tensor

from poke_esc.dialogue import Conversation
from poke_esc.knowledge.index import Index, conversation_digest, digest
from poke_esc.knowledge.transitions import strategy_flow, strategy_id, transition_matrix
from poke_esc.models.base import Batch
from poke_esc.models.evidence import gather_evidence, query_ids
from poke_esc.models.networks import Networks
from poke_esc.models.poke import Poke
from poke_esc.models.reading import REPLY, Encode, Reading
from poke_esc.models.tagger import tagged_texts, tagger_inputs
from poke_esc.models.windows import cut_windows
from poke_esc.nn.vocabulary import pooled_vocabulary
from poke_esc.training.augment import augment, lessons
from poke_esc.training.examples import Examples, Part, divide
from poke_esc.training.files import save_tensors
from poke_esc.training.heads import fit_offsets, prior_task, tagger_task
from poke_esc.training.indexing import entries, in_chunks, index_vectors
from poke_esc.training.retrieval import RetrievalTask
from poke_esc.training.store import Store
from poke_esc.training.trainer import Trainer
from poke_esc.training.writing import WritingTask

SAMPLE_PARTS = 48  # to measure the spread of the heads' inputs


@dataclass(frozen=True)
class Stages:
    """`train` and `valid` are masked; `originals` is train as it was read. `fresh` networks have learnt nothing yet."""

    networks: Networks
    trainer: Trainer
    originals: Sequence[Conversation]
    train: list[Conversation]
    valid: list[Conversation]
    fresh: bool
    shared: Path | None = None
    """A folder in which runs leave the retriever and its vectors for each other."""

    def run(self) -> tuple[Index, list[dict[str, Any]]]:
        """Train the networks in place, and return the index and the log."""
        networks, config, common = self.networks, self.networks.config, self._common_folder()
        model, strategies, encode = networks.model, networks.strategies, None
        with FileLock(common / ".retriever.lock") if self.trainer.team.leads else nullcontext():
            index, log = self._retrieval(common)
            examples = self._examples(index, common)

        counts = torch.tensor(strategy_flow(self.train, strategies)).sum(0) + 1
        model.strategy_shares.copy_(counts / counts.sum())
        model.transitions.copy_(transition_matrix(self.train, strategies))
        if model.frozen_encoder:
            encode = Store(networks.backbone, self.trainer.folder / "encodings", config.training.cache_gb)
        if self.fresh:
            self._calibrate(examples, encode)
        writing = WritingTask(model, config.training, encode, examples)
        blank = self.fresh and config.model.tuning == "scratch"
        with pooled_vocabulary(networks.backbone, examples.texts) if blank else nullcontext():
            log += self.trainer.fit(writing, config.training, keep_start=not self.fresh)
        return index, log + self._heads(examples, encode)

    def _retrieval(self, common: Path) -> tuple[Index, list[dict[str, Any]]]:
        networks, config = self.networks, self.networks.config
        torch.manual_seed(config.retriever.seed)
        retrieval = RetrievalTask(networks.retriever, config.retriever, networks.strategies, self.train, self.valid)
        trainer = replace(self.trainer, folder=common, seed=config.retriever.seed)
        log = trainer.fit(retrieval, config.retriever, keep_start=not self.fresh)
        reader = networks.checkpoints[0].fingerprint, config.model.exemplar_layers, config.model.exemplars > 0
        stored = self._once(
            common / f"index-{digest(repr(reader))}", lambda: index_vectors(networks, self.train, trainer.progress)
        )
        return Index(entries(self.originals, self.train, networks.strategies), **stored), log

    def _common_folder(self) -> Path:
        if self.shared is None or not self.fresh or self.networks.config.model.tuning == "scratch":
            return self.trainer.folder
        networks = self.networks
        encoders = [checkpoint.fingerprint for checkpoint in networks.checkpoints[1:]]
        makings = networks.config.retriever, encoders, networks.runtime, networks.strategies, self.train, self.valid
        (folder := self.shared / digest(repr(makings))).mkdir(parents=True, exist_ok=True)
        return folder

    def _once(self, stem: Path, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        path = stem.with_suffix(".safetensors")
        if self.trainer.team.leads and not path.exists():
            save_tensors(compute(), path)
        self.trainer.team.wait()
        return load_file(path)

    def _examples(self, index: Index, common: Path) -> Examples:
        networks, settings = self.networks, self.networks.config.training
        varied = augment(self.train, settings.drop_situation, settings.drop_small_talk, settings.seed)
        varied += lessons(settings.lessons * sum(len(talk.examples) for talk in self.train), networks.strategies)
        cut = [cut_windows(networks.backbone, talk, talk.examples) for talk in [*varied, *self.valid]]
        own = [conversation_digest(talk) for talk, some in zip(self.originals, cut, strict=False) for _ in some]
        windows = [window for some in cut for window in some]
        ids = query_ids(networks.retriever, windows)
        queries, progress = torch.empty(len(ids), 0), self.trainer.progress
        if networks.config.model.retrieves:
            stem = common / f"queries-{digest(repr(ids))}"
            queries = self._once(stem, lambda: {"": in_chunks(networks.retriever.query, ids, "queries", progress)})[""]
        own += [conversation_digest(window.conversation) for window in windows[len(own) :]]
        evidence = gather_evidence(windows, queries, index, networks.strategies, networks.config.model.exemplars, own)
        gold = [strategy_id(w.conversation.turns[t], networks.strategies) for w in windows for t in w.targets]
        split, one_pass = sum(map(len, cut[: len(varied)])), networks.config.model.one_pass
        train = divide(windows[:split], one_pass, 0)
        valid = divide(windows[split:], one_pass, train[-1].rows[-1] + 1)
        corpus_rows = sum(len(window.targets) for some in cut[: len(self.train)] for window in some)
        return Examples(train, valid, evidence, torch.tensor(gold), corpus_rows)

    @torch.no_grad()
    def _vectors(self, parts: Sequence[Part], encode: Encode | None) -> Tensor:
        return torch.cat([self.networks.model.read([part.window], encode).vectors for part in parts])

    @torch.no_grad()
    def _calibrate(self, examples: Examples, encode: Encode | None) -> None:
        sample = random.Random(0).sample(examples.train, min(SAMPLE_PARTS, len(examples.train)))
        evidence = examples.evidence.select([row for part in sample for row in part.rows])
        vectors = self._vectors(sample, encode)  # without their views, which would hold every key and value
        self.networks.model.calibrate(Batch.of(Reading([], vectors), evidence), vectors[:, REPLY])

    def _heads(self, examples: Examples, encode: Encode | None) -> list[dict[str, Any]]:
        networks, config, progress = self.networks, self.networks.config, self.trainer.progress
        if not (config.prior.epochs or config.tagger.epochs):
            return []
        parts, device = [*examples.train, *examples.valid], networks.runtime.device
        windows = [part.window for part in parts]
        read = self._once(
            self.trainer.folder / "vectors",
            lambda: {
                "vectors": in_chunks(lambda some: self._vectors(some, encode), parts, "vectors", progress),
                "keys": in_chunks(networks.retriever.embed_replies, tagged_texts(windows), "replies", progress),
            },
        )
        vectors, gold = read["vectors"].to(device), examples.gold.to(device)
        train, own = examples.train_rows, examples.corpus_rows
        log = []
        if isinstance(networks.model, Poke):
            prior = prior_task(networks.model, vectors, examples.evidence, gold, train, config.prior.batch)
            # By now its wide inputs have memorised the train split.
            forget = networks.model.prior_network.forget if self.fresh else None
            log = self.trainer.fit(prior, config.prior, keep_start=True, forget=forget)
            fit_offsets(networks.model, vectors, examples.evidence, gold[:own])
        # The lessons teach the prior about live use, but they make the tagger worse on the corpus.
        kept = [*range(own), *range(train, len(gold))]
        inputs, shares = tagger_inputs(windows, vectors, read["keys"])[kept], networks.model.strategy_shares
        if self.fresh:
            networks.tagger.standardise.fit(inputs[:own])
        tagger = tagger_task(networks.tagger, inputs, gold[kept], shares, own, config.tagger.batch)
        return log + self.trainer.fit(tagger, config.tagger, keep_start=not self.fresh)
