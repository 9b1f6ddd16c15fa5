"""`compare`: runs side by side, each tested against the first by a paired bootstrap over conversations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from poke_esc.errors import PokeError
from poke_esc.evaluation.statistics import Statistics, point_figures, read_statistics, resample

# What must agree, and what to call it. Another system's predictions do not state the last two.
PROTOCOL = {
    "examples_sha256": "the examples (corpus or split)",
    "signature": "the scorer's signature",
    "gold_strategy": "whether replies were given the gold strategy",
    "infer_history": "whether earlier strategies were inferred",
}
PER_TOKEN = {"ppl": "likelihood", "ppl_gold_strategy": "likelihood_gold_strategy"}


def compare(folders: Sequence[str | Path]) -> dict[str, Any]:
    """`runs` has each folder's `name`, `figures`, and `p`: two-sided p-values of its differences from the first."""
    if not folders:
        raise PokeError("there is nothing to compare. Name the folders that `poke evaluate --out` wrote.")
    paths = [Path(folder).expanduser() for folder in folders]
    saved, names = [read_statistics(path) for path in paths], _names(paths)
    _require_one_protocol(saved, names)
    draws = [resample(each.arrays) for each in saved]
    runs, notes = list[dict[str, Any]](), []
    for name, each, own in zip(names, saved, draws, strict=True):
        p = {figure: p_value(own[figure] - draws[0][figure]) if runs else None for figure in own}
        if foreign := [figure for figure, column in PER_TOKEN.items() if _other_tokens(each, saved[0], column)]:
            p |= dict.fromkeys(foreign)
            notes.append(f"{name} has another vocabulary than {names[0]}, so compare their nats and not their PPL.")
        if each.protocol.get("warnings"):
            notes.append(f"{name} was evaluated on conversations or situations that are in its index.")
        if "gold_strategy" not in each.protocol:
            notes.append(f"{name} is a file of predictions, so what its system was given could not be checked.")
        runs.append({"name": name, "figures": point_figures(each.arrays), "p": p})
    if len({each.protocol["decoding"]["candidates"] for each in saved if "decoding" in each.protocol}) > 1:
        notes.append("The runs choose among different numbers of candidates.")
    return {"examples": int(saved[0].arrays["examples"].sum()), "runs": runs, "notes": notes}


def _names(paths: Sequence[Path]) -> list[str]:
    short = [(path if path.is_dir() else path.parent).resolve().name for path in paths]
    return short if len(set(short)) == len(short) else [str(path) for path in paths]


def _require_one_protocol(saved: Sequence[Statistics], names: Sequence[str]) -> None:
    stated = [each.protocol | {"examples_sha256": each.examples_sha256, "signature": each.signature} for each in saved]
    for key, what in PROTOCOL.items():
        holders = {str(own[key]): name for own, name in zip(stated, names, strict=True) if key in own}
        if len(holders) > 1:
            one, other, *_ = holders.values()
            raise PokeError(f"{one} and {other} cannot be ranked: they differ in {what}. Evaluate both the same way.")


def _other_tokens(one: Statistics, other: Statistics, column: str) -> bool:
    both = column in one.arrays and column in other.arrays
    return both and not np.array_equal(one.arrays[column][:, 1], other.arrays[column][:, 1])


def p_value(differences: np.ndarray) -> float | None:
    if not np.isfinite(differences).all():
        return None
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(1.0, 2 * float(rarer + 1) / (len(differences) + 1))
