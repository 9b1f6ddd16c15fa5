"""Frozen settings, and the presets. The defaults are the `poke` preset; docs/training.md explains each."""

import json
import tomllib
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from poke_esc.errors import PokeError

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(ge=0)]
MAX_REPLY_TOKENS = 256
MAX_CANDIDATES = 64
ENTRY_POINTS = "poke_esc.models"


class Settings(BaseModel):
    """Checked when made, and never changed."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _refusal(error: ValidationError) -> PokeError:
    first = error.errors()[0]
    cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"].lower()
    return PokeError(f"{'.'.join(map(str, first['loc']))}: {cause}.")


class Sampling(Settings):
    """How replies are drawn. What is left out is taken from the model's own `decoding` settings."""

    temperature: Annotated[float, Field(ge=0, le=5)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    min_tokens: Annotated[int, Field(ge=0, le=MAX_REPLY_TOKENS)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=MAX_REPLY_TOKENS)] | None = None
    candidates: Annotated[int, Field(ge=1, le=MAX_CANDIDATES)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _refusal(error) from None


class Decoding(Settings):
    temperature: Amount = 0.45
    top_p: Annotated[float, Field(gt=0, le=1)] = 0.9
    min_tokens: Annotated[int, Field(ge=0)] = 5
    max_tokens: Annotated[int, Field(ge=1, le=MAX_REPLY_TOKENS)] = 64
    candidates: Annotated[int, Field(ge=1, le=MAX_CANDIDATES)] = 8
    choice: Literal["balanced", "likeliest", "sampled"] = "balanced"
    commit: bool = True
    polish: bool = True
    likelihood_draws: Count = 1

    def under(self, sampling: Sampling) -> "Decoding":
        """These settings, with those that `sampling` gives in their place."""
        given = sampling.model_dump(exclude_none=True, exclude={"seed"})
        if "min_tokens" in given and "max_tokens" not in given:
            given["max_tokens"] = max(self.max_tokens, given["min_tokens"])
        return self.model_copy(update=given)


class Model(Settings):
    kind: str = "poke"
    backbone: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tuning: Literal["adapters", "full", "scratch"] = "adapters"
    scratch_layers: Count = 2
    scratch_width: Annotated[int, Field(ge=32, multiple_of=32)] = 256
    rank: Count = 24
    one_pass: bool = True
    frozen_encoder: bool = True
    context_turns: Count = 10
    latent: Count = 32
    hidden: Count = 256
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    exemplars: Annotated[int, Field(ge=0, le=100)] = 10
    exemplar_layers: Annotated[int, Field(ge=0)] = 6
    transitions: Literal["log", "plain", "none"] = "log"
    features: bool = True
    steer: bool = True
    variational: bool = True
    mixed_strategy: bool = True
    denoise: bool = True
    strategy_input: bool = False
    emotions: tuple[str, ...] = ("anxiety", "depression", "sadness", "anger", "fear", "shame", "disgust")
    options: dict[str, JsonValue] = {}

    @property
    def retrieves(self) -> bool:
        return bool(self.exemplars or self.features)


class Schedule(Settings):
    """One stage's optimiser. `batch` counts examples; 0 epochs leave the stage's weights as they start."""

    epochs: Amount
    batch: Count
    learning_rate: Annotated[float, Field(gt=0)]
    weight_decay: Amount = 0.01
    max_steps: Count | None = None
    checks: Count = 1
    """Validations an epoch."""
    patience: Count | None = None
    """The stage ends after so many validations with no gain."""


class Retriever(Schedule):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    candidate_encoder: str = ""
    seed: Annotated[int, Field(ge=0)] = 0
    rank: Count = 16
    layers: Count = 4
    strategy_weight: Amount = 1.0
    drop_situation: Share = 0.6
    epochs: Amount = 1
    batch: Count = 32
    learning_rate: Annotated[float, Field(gt=0)] = 2e-3


class Training(Schedule):
    epochs: Amount = 1
    batch: Count = 26
    learning_rate: Annotated[float, Field(gt=0)] = 1e-3
    weight_decay: Amount = 0.05
    seed: Annotated[int, Field(ge=0)] = 0
    strategy_weight: Amount = 4.0
    kl_annealing: Share = 0.2
    strategy_annealing: Share = 0.5
    gold_floor: Share = 0.85
    prior_share: Share = 0.6
    drop_situation: Share = 0.4
    drop_small_talk: Share = 0.4
    lessons: Amount = 0.35
    cache_gb: Amount = 20


class Head(Schedule):
    epochs: Amount = 6
    batch: Count = 128
    learning_rate: Annotated[float, Field(gt=0)] = 2e-3
    weight_decay: Amount = 0.1


class Config(Settings):
    """Everything that decides a model, stage by stage."""

    model: Model = Model()
    retriever: Retriever = Retriever()
    training: Training = Training()
    prior: Head = Head()
    tagger: Head = Head(epochs=4, learning_rate=1e-3)
    decoding: Decoding = Decoding()

    def updated(self, changes: Mapping[str, Any]) -> "Config":
        """A copy with `changes`, given as tables or by dotted names: `{"training.epochs": 2}`."""
        values = self.model_dump()
        for name, value in changes.items():
            section, _, key = name.partition(".")
            table = {key: value} if key else value
            if section not in values or not isinstance(table, Mapping):
                raise PokeError(f"{name}: there is no such setting. Settings are in {', '.join(values)}.")
            values[section] |= table
        try:
            return Config.model_validate(values)
        except ValidationError as error:
            raise _refusal(error) from None


_PAPER: dict[str, Any] = {
    "model": {
        "backbone": "facebook/bart-base",
        "one_pass": False,
        "exemplar_layers": 0,
        "transitions": "plain",
        "features": False,
        "steer": False,
    },
    "retriever": {"strategy_weight": 0},
    "training": {
        "strategy_weight": 16,
        "gold_floor": 0,
        "prior_share": 0,
        "drop_situation": 0,
        "drop_small_talk": 0,
        "lessons": 0,
    },
    "prior": {"epochs": 0},
    "decoding": {
        "temperature": 0.7,
        "candidates": 1,
        "choice": "sampled",
        "commit": False,
        "polish": False,
        "likelihood_draws": 8,
    },
}
_BASELINE = _PAPER | {
    "model.one_pass": True,
    "model.exemplars": 0,
    "retriever.epochs": 0,
    "training.strategy_weight": 1,
}
_CERTAIN = _BASELINE | {"decoding.likelihood_draws": 1}  # its plan draws nothing
_SCRATCH = _CERTAIN | {"model.tuning": "scratch", "training.epochs": 12, "training.patience": 2}

PRESETS: dict[str, dict[str, Any]] = {
    "poke": {},
    "paper": _PAPER,
    "transformer": _SCRATCH | {"model.kind": "plain"},
    "multi-trs": _SCRATCH | {"model.kind": "multi-trs"},
    "moel": _SCRATCH | {"model.kind": "moel"},
    "joint": _BASELINE | {"model.kind": "joint"},
    "misc": _CERTAIN | {"model.kind": "misc", "decoding.choice": "likeliest"},
}


def preset(name: str) -> Config:
    """One of ours, or the baselines' settings with a model that an installed package offers under that name."""
    if name in PRESETS:
        return Config().updated(PRESETS[name])
    if name not in (offered := entry_points(group=ENTRY_POINTS).names):
        raise PokeError(f'unknown preset "{name}". Choose one of: {", ".join([*PRESETS, *sorted(offered)])}.')
    return Config().updated(_BASELINE | {"model.kind": name})


def read_settings(path: str | Path) -> dict[str, Any]:
    """The tables of a TOML file, or of a JSON one."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        return dict(json.loads(text) if Path(path).suffix.lower() == ".json" else tomllib.loads(text))
    except (ValueError, TypeError) as error:
        raise PokeError(f"{path}: not UTF-8 TOML or JSON settings ({error}).") from error
