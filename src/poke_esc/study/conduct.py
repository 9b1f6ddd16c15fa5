"""Training and scoring the study's runs, one after another in each process."""

import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from poke_esc.config import Config
from poke_esc.corpus import Corpus, write_atomically
from poke_esc.errors import PokeError
from poke_esc.evaluation.evaluate import evaluate
from poke_esc.evaluation.statistics import STATISTICS
from poke_esc.knowledge.index import conversation_digest, digest
from poke_esc.knowledge.transitions import strategy_id
from poke_esc.models.poke import Poke
from poke_esc.models.reading import REPLY
from poke_esc.models.windows import cut_windows
from poke_esc.nn.device import choose_runtime
from poke_esc.study.runs import RECORD, RUNS, Record, finished, settings_of
from poke_esc.supporter.planner import Planner
from poke_esc.training.folder import MANIFEST, open_folder
from poke_esc.training.run import train

DRAWN = ("reference", "strategy-input")  # the two structures of CVAE, whose latent spaces are shown
DRAWN_CONVERSATIONS = 40


def conduct(
    corpus: Corpus,
    out: str | Path,
    only: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    precision: str = "auto",
    progress: bool = False,
) -> None:
    """Do the runs that `out` lacks, with `settings` changed in each. All that holds the corpus's text is in `work`."""
    out, wanted = Path(out).expanduser(), {name: settings_of(name).updated(settings or {}) for name in only or RUNS}
    splits = [corpus.split(name) for name in ("train", "valid", "test")]
    identity = digest(*(digest(*map(conversation_digest, split)) for split in splits))
    if not all(any(talk.examples for talk in split) for split in splits):
        raise PokeError("the study needs examples in train, valid and test. Give a larger corpus.")
    if any(talk.turns[turn].strategy is None for talk in corpus.conversations for turn in talk.examples):
        raise PokeError("the study needs a strategy on every supporter turn. `poke review --out` adds them.")
    for name, record in finished(out).items():
        if record.corpus != identity or record.config != settings_of(name).updated(settings or {}):
            raise PokeError(f"{out / name} was run with other data or settings. Delete it, or choose another --out.")
    (work := out / "work").mkdir(parents=True, exist_ok=True)
    (work / ".gitignore").write_text("*\n")
    for name, config in wanted.items():
        # A run that another process holds is left to it, so several can share the study.
        with suppress(Timeout), FileLock(work / f"{name}.lock", timeout=0):
            if (out / name / RECORD).is_file():
                continue
            if progress:
                print(f"\n{name}: {len(finished(out))} of {len(RUNS)} runs are finished", file=sys.stderr)
            record = _run(corpus, identity, name, config, work, (device, precision), progress)
            (out / name).mkdir(exist_ok=True)
            shutil.copy(work / name / STATISTICS, out / name)
            write_atomically(record.model_dump_json().encode() + b"\n", out / name / RECORD)


def _run(
    corpus: Corpus, identity: str, name: str, config: Config, work: Path, runtime: tuple[str, str], progress: bool
) -> Record:
    model, (device, precision) = work / name / "model", runtime
    common: dict[str, Any] = {"device": device, "precision": precision, "progress": progress}
    made = open_folder(model) if (model / MANIFEST).is_file() else None
    if made is None or (made.manifest.config, (work / name / "corpus").read_text()) != (config, identity):
        shutil.rmtree(model, ignore_errors=True)
        write_atomically(identity.encode(), work / name / "corpus")
        train(corpus, model, settings=config.model_dump(), shared=work / "shared", **common)
    folder, start = open_folder(model), time.monotonic()
    evaluate(corpus, model=model, out=work / name, **common)
    seconds = time.monotonic() - start
    latents, labels = _latents(Planner(model, device, precision, ()), corpus) if name in DRAWN else ([], [])
    return Record(
        config=config,
        corpus=identity,
        strategies=list(folder.manifest.strategies),
        training_seconds=sum(entry.get("seconds", 0) for entry in folder.log() if entry["stage"] != "retriever"),
        scoring_seconds=round(seconds),
        threads=torch.get_num_threads(),
        card=_card(choose_runtime(device).device),
        transitions=folder.weights()["model.transitions"].double().round(decimals=4).tolist(),
        flow=folder.manifest.flow,
        latents=latents,
        labels=labels,
        log=[entry for entry in folder.log() if entry["stage"] == "training" and "split" in entry],
    )


def _card(device: torch.device) -> str | None:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else {"mps": "MPS"}.get(device.type)


@torch.inference_mode()
def _latents(planner: Planner, corpus: Corpus) -> tuple[list[list[float]], list[int]]:
    model, latents, labels, draws = planner.model, [], [], torch.Generator().manual_seed(0)
    if not isinstance(model, Poke):
        return [], []
    for talk in corpus.split("valid")[:DRAWN_CONVERSATIONS]:
        for window in cut_windows(planner.backbone, talk, talk.examples):
            prepared = planner.prepare([window])
            gold, vectors = (
                [strategy_id(talk.turns[t], planner.strategies) for t in window.targets],
                prepared.reading.vectors,
            )
            prior = model.prior(vectors[:, :REPLY], prepared.evidence)
            posterior = model.posterior(prior, vectors[:, REPLY], torch.tensor(gold, device=vectors.device))
            noise = torch.randn(len(gold), 1, model.settings.latent, generator=draws).to(vectors.device)
            latents += posterior.draw(noise)[:, 0].double().round(decimals=2).tolist()
            labels += gold
    return latents, labels
