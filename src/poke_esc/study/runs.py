"""The runs of the study, and the record that each leaves, which holds no text."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from poke_esc import config
from poke_esc.errors import PokeError

RECORD = "run.json"
# Scoring takes earlier strategies from the corpus, so no run needs a tagger.
COMMON = {"model.backbone": "facebook/bart-base", "decoding.candidates": 1, "tagger.epochs": 0}
CHEAP = {"model.one_pass": True, "model.exemplar_layers": 6, "decoding.likelihood_draws": 2}
SCRATCH = {"transformer": 12, "multi-trs": 12, "moel": 7}  # the most epochs: about half an hour of one core
SEEDS = ("reference", "reference-seed-1", "reference-seed-2")

SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    "paper": ("paper", {}),
    **{name: (name, {"training.epochs": epochs, "training.patience": 1}) for name, epochs in SCRATCH.items()},
    **{name: (name, {}) for name in ("joint", "misc")},
    "poke": ("poke", {"training.lessons": 0, "decoding": {"temperature": 0.7, "polish": False, "likelihood_draws": 8}}),
}
VARIANTS: dict[str, dict[str, Any]] = {
    **{name: {"training.seed": seed} for seed, name in enumerate(SEEDS)},
    "no-exemplars": {"model.exemplars": 0},
    "no-transitions": {"model.transitions": "none"},
    "no-latent": {"model.variational": False},
    "no-mixed-strategy": {"model.mixed_strategy": False},
    "no-denoising": {"model.denoise": False},
    "no-kl-annealing": {"training.kl_annealing": 0},
    "no-strategy-annealing": {"training.strategy_annealing": 0},
    "strategy-input": {"model.strategy_input": True, "training.strategy_weight": 0},
    **{f"k-{k}": {"model.exemplars": k} for k in (1, 5, 15, 20)},
}
RUNS = {name: ("paper", CHEAP | changes) for name, changes in VARIANTS.items()} | SYSTEMS
TABLES = {"Systems": list(SYSTEMS), "Variants": list(VARIANTS)}


def settings_of(name: str) -> config.Config:
    if name not in RUNS:
        raise PokeError(f'the study has no run "{name}". Choose among: {", ".join(RUNS)}.')
    preset, changes = RUNS[name]
    return config.preset(preset).updated(COMMON | changes)


class Record(BaseModel):
    """`latents` are draws from the recognition network on valid, and `labels` their replies' strategies.

    `card` names the GPU, if the run had one.
    """

    config: config.Config
    corpus: str
    strategies: list[str]
    training_seconds: int
    scoring_seconds: int
    threads: int | None = None
    card: str | None = None
    transitions: list[list[float]]
    flow: list[list[int]]
    latents: list[list[float]]
    labels: list[int]
    log: list[dict[str, Any]]


def finished(out: Path) -> dict[str, Record]:
    """The records in a study's folder. One is written last, so it marks its run as whole."""
    records = {}
    for name in RUNS:
        if (path := out / name / RECORD).is_file():
            try:
                records[name] = Record.model_validate_json(path.read_bytes())
            except ValidationError:
                raise PokeError(f"{path} is damaged. Delete it, and the run is done again.") from None
    return records
