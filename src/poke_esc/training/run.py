"""`train`: from a corpus to a model folder, resuming an unfinished run of the same command."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from poke_esc import config as configs
from poke_esc.config import Config
from poke_esc.corpus import Corpus, ReadOptions, mask, take_corpus
from poke_esc.dialogue import ESCONV_STRATEGIES, Conversation
from poke_esc.errors import PokeError, logger
from poke_esc.knowledge.transitions import strategy_flow
from poke_esc.models.networks import Networks
from poke_esc.nn.device import choose_runtime
from poke_esc.nn.hub import find_checkpoint
from poke_esc.training import folder as folders
from poke_esc.training.files import replacing, restore
from poke_esc.training.folder import Folder, Identity, Manifest, open_folder
from poke_esc.training.stages import Stages
from poke_esc.training.team import Team, join_team
from poke_esc.training.trainer import Trainer

# A small corpus gives few steps an epoch, and a trained model is easily spoilt by large ones.
CONTINUING = {"epochs": 3, "batch": 12, "learning_rate": 5e-4, "kl_annealing": 0, "strategy_annealing": 0, "lessons": 0}


def train(
    data: str | Path | Corpus,
    out: str | Path,
    *,
    preset: str | None = None,
    backbone: str | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    init: str | Path | None = None,
    private_words: Sequence[str] = (),
    options: ReadOptions | None = None,
    pretrained: Sequence[str] = (),
    shared: str | Path | None = None,
    overwrite: bool = False,
    device: str = "auto",
    precision: str = "auto",
    progress: bool = False,
) -> Path:
    """Train the retriever, the index, the transitions and the model on `data`, and write them to the folder `out`.

    Settings come from `preset` or from the model `init`, then the `config` file, then `settings` and `backbone`.
    Runs that are given one `shared` folder train a retriever that they have in common only once.
    """
    out, runtime = Path(out).expanduser(), choose_runtime(device, precision)
    start = None if init is None else open_folder(init)
    changes = [configs.read_settings(config) if config else {}, settings or {}]
    chosen = _settings(preset, start, [*changes, {"model.backbone": backbone} if backbone else {}])
    corpus = take_corpus(data, options)
    originals, held_out = corpus.split("train"), corpus.split("valid")
    if not any(conversation.examples for conversation in originals):
        raise PokeError("there is nothing to train on: in the train split, no supporter turn follows another turn.")
    masked = mask([*originals, *held_out], private_words)
    emotions = {talk.emotion.casefold() for talk in originals}
    if chosen.model.kind in ("multi-trs", "moel") and emotions.isdisjoint(chosen.model.emotions):
        known = ", ".join(chosen.model.emotions)
        raise PokeError(
            f"{chosen.model.kind} learns each conversation's emotion, and none has one of model.emotions: {known}."
        )
    teacher = _teacher(corpus, masked, start)
    strategies = start.manifest.strategies if start else corpus.strategies
    encoders = chosen.retriever.encoder, chosen.retriever.candidate_encoder or chosen.retriever.encoder
    run = hashlib.sha256(repr((chosen, masked, len(originals), start and start.manifest.sha256)).encode()).hexdigest()
    work = folders.work_folder(out)
    if work.is_dir() and (out / folders.MANIFEST).is_file() and not overwrite and open_folder(out).manifest.run == run:
        shutil.rmtree(work, ignore_errors=True)  # the last run was killed while clearing up
        return out
    folders.check_destination(out, overwrite)
    checkpoints = (
        start.checkpoints(pretrained) if start else [find_checkpoint(n) for n in (chosen.model.backbone, *encoders)]
    )
    networks = Networks(chosen, strategies, checkpoints, runtime).placed()
    if start:
        restore(networks, start.weights())

    with join_team(runtime.device) as team, _claimed(work, run, overwrite, team):
        progress = progress and team.leads
        if teacher:
            masked = (networks if start else teacher.networks(runtime).finished()).label(masked, progress)
        learnt_from, trainer = masked[: len(originals)], Trainer(work, chosen.training.seed, team, progress)
        valid, common = masked[len(originals) :], None if shared is None else Path(shared).expanduser()
        index, log = Stages(networks, trainer, originals, learnt_from, valid, not start, common).run()
        team.wait()
        if team.leads:
            identities = zip(("backbone", "query_encoder", "candidate_encoder"), checkpoints, strict=True)
            manifest = Manifest(
                strategies=strategies,
                config=chosen,
                terms=_terms(corpus, teacher),
                flow=strategy_flow(learnt_from, strategies),
                run=run,
                **{name: Identity.of(checkpoint) for name, checkpoint in identities},  # type: ignore[arg-type]
            )
            folders.write_folder(out, manifest, folders.stored_weights(networks), index, log)
    return out


def _terms(corpus: Corpus, teacher: Folder | None) -> str:
    """Tags that a review wrote into the corpus do not say whose they are, so they are taken for the bundled model's."""
    tagged = any(turn.inferred for conversation in corpus.conversations for turn in conversation.turns)
    if corpus.is_esconv or (tagged and not teacher and set(corpus.strategies) == set(ESCONV_STRATEGIES)):
        return folders.ESCONV_TERMS
    return teacher.manifest.terms if teacher else ""


def _settings(preset: str | None, start: Folder | None, changes: Sequence[Mapping[str, Any]]) -> Config:
    if start and preset:
        raise PokeError("--init brings its model's own settings, so it does not go with --preset.")
    chosen = start.manifest.config.updated({"training": CONTINUING}) if start else configs.preset(preset or "poke")
    for change in changes:
        chosen = chosen.updated(change)
    if start and chosen.model != start.manifest.config.model:
        raise PokeError("--init keeps its model's backbone and `model` settings. To change them, train without it.")
    return chosen


def _teacher(corpus: Corpus, conversations: Sequence[Conversation], start: Folder | None) -> Folder | None:
    """The model that tags the unlabelled turns. A corpus that is mostly labelled needs none, and takes no terms."""
    labels = [turn.strategy for talk in conversations for turn in talk.turns if turn.speaker == "supporter"]
    if start:
        if foreign := sorted({label for label in labels if label} - set(start.manifest.strategies)):
            raise PokeError(f'the model of --init has no strategy "{foreign[0]}". To learn your own, train without it.')
        return start
    if 2 * labels.count(None) <= len(labels):
        return None
    bundled = open_folder(None)
    if corpus.strategies != bundled.manifest.strategies:
        return None
    logger.warning("Most turns have no strategy, so the bundled model tags them, and its terms pass to the new one.")
    return bundled


@contextmanager
def _claimed(work: Path, run: str, overwrite: bool, team: Team) -> Iterator[None]:
    """Hold the work folder for this run alone, and remove it once the run has succeeded."""
    with ExitStack() as held:
        if team.leads:
            work.mkdir(parents=True, exist_ok=True)
            lock, marker = work / ".lock", work / "run"
            try:
                held.enter_context(FileLock(lock, timeout=0))
            except Timeout:
                raise PokeError(f"another `poke train` is writing to {work}. Wait for it, or end it.") from None
            if not marker.exists() and any(work.glob("[!.]*")):
                raise PokeError(f"{work} is needed for checkpoints, but holds other files. Choose another --out.")
            if marker.exists() and marker.read_text() != run:
                if any(work.glob("*.safetensors")) and not overwrite:
                    raise PokeError(
                        f"{work} holds an unfinished run with other data or settings. "
                        "Repeat that run's command to resume it, or add --overwrite to discard it."
                    )
                for path in work.glob("*.safetensors"):
                    path.unlink()
            with replacing(marker) as draft:
                draft.write_text(run)
        team.wait()
        yield
    if team.leads:
        shutil.rmtree(work)
