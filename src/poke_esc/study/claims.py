"""What the paper says of its results, as comparisons between runs, and the rule that gives each its verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from poke_esc.evaluation.compare import p_value
from poke_esc.evaluation.statistics import point_figures, read_statistics, resample
from poke_esc.evaluation.tables import COLUMNS, LEVEL
from poke_esc.study.runs import SCRATCH, SEEDS, Record

HOLDS, FAILS, NOISE, NOT_RUN = "Holds", "Does not hold", "Within noise", "Not run"
RULE = (
    "A gap is one run's figure less another's; `reference` stands for the mean of its seeds. It is beyond noise (in "
    f"bold) if a paired bootstrap over conversations gives p < {LEVEL} and it is also wider than the range of those "
    "seeds. A claim does not hold if any such gap goes against it. It holds if most of its gaps are beyond noise, and "
    "is otherwise within noise. A claim that two runs are alike holds if no gap is beyond noise."
)
NAMES = COLUMNS | {"kl": "KL on valid"}
LOWER_IS_BETTER = ("ppl", "strategy_bias")
BETTER, ALIKE, WORSE = 1, 0, -1
PPL, OVERLAP, DIVERSITY = ("ppl",), ("bleu_2", "bleu_4", "rouge_l"), ("distinct_1", "distinct_2")
EVERY = (*PPL, *OVERLAP, *DIVERSITY)


@dataclass(frozen=True)
class Claim:
    """Each of `runs` is better than `base` on `figures`, or worse, or alike."""

    text: str
    runs: Sequence[str]
    way: int
    figures: Sequence[str]
    base: str = "reference"


CLAIMS = (
    Claim("Models trained from scratch are far behind pretrained ones", [*SCRATCH], WORSE, EVERY, "joint"),
    Claim("MISC is more diverse than Joint (here without COMET)", ["misc"], BETTER, DIVERSITY, "joint"),
    Claim("PoKE beats Joint on overlap", ["paper"], BETTER, OVERLAP, "joint"),
    Claim("PoKE beats Joint on diversity", ["paper"], BETTER, DIVERSITY, "joint"),
    Claim("PoKE is a little ahead of MISC on overlap", ["paper"], BETTER, OVERLAP, "misc"),
    Claim("PoKE is about as diverse as MISC", ["paper"], ALIKE, DIVERSITY, "misc"),
    Claim("MISC has a worse perplexity than Joint", ["misc"], WORSE, PPL, "joint"),
    Claim("PoKE has a worse perplexity than Joint", ["paper"], WORSE, PPL, "joint"),
    Claim("Every figure drops without denoising", ["no-denoising"], WORSE, EVERY),
    Claim("Too few exemplars do worse than ten", ["k-1", "k-5"], WORSE, OVERLAP),
    Claim("Too many exemplars do worse than ten", ["k-20"], WORSE, OVERLAP),
    Claim("Fifteen exemplars give more overlap", ["k-15"], BETTER, ("bleu_2", "rouge_l")),
    Claim("Fifteen exemplars cost fluency and diversity", ["k-15"], WORSE, (*PPL, *DIVERSITY)),
    Claim("With the strategy as an input, quality drops", ["strategy-input"], WORSE, (*PPL, *OVERLAP)),
    Claim("With the strategy as an input, diversity drops", ["strategy-input"], WORSE, DIVERSITY),
    Claim("Quality and diversity drop without exemplars", ["no-exemplars"], WORSE, (*OVERLAP, *DIVERSITY)),
    Claim("Perplexity is a little better without exemplars", ["no-exemplars"], BETTER, PPL),
    Claim("Quality and diversity drop without the transitions", ["no-transitions"], WORSE, (*OVERLAP, *DIVERSITY)),
    Claim("Diversity drops without the latent variable", ["no-latent"], WORSE, DIVERSITY),
    Claim("The latent variable gives rare strategies their turn", ["no-latent"], WORSE, ("strategy_bias",)),
    Claim("The mixed strategy adds diversity", ["no-mixed-strategy"], WORSE, DIVERSITY),
    Claim("KL annealing keeps the KL term from vanishing", ["no-kl-annealing"], WORSE, ("kl",)),
    Claim("Strategy annealing helps training", ["no-strategy-annealing"], WORSE, (*PPL, "strategy_accuracy")),
)
SPACES = {
    "reference": ("PoKE's latent space is ordered by strategy", True),
    "strategy-input": ("With the strategy as an input, the latent space is independent of it", False),
}

Scores = dict[str, np.ndarray]
"""Each figure: its value, and then that of every bootstrap resample."""


def judge(out: Path, records: Mapping[str, Record]) -> list[tuple[str, str, str]]:
    """Each claim, its verdict, and the evidence in Markdown."""
    scores = {name: _scores(out / name, record) for name, record in records.items()}
    rows = [(claim.text, *weigh(claim, scores)) for claim in CLAIMS]
    for name, (text, ordered) in SPACES.items():
        rows.append((text, *(_space(records[name], ordered) if name in records else (NOT_RUN, f"Needs {name}"))))
    return rows


def weigh(claim: Claim, scores: Mapping[str, Scores]) -> tuple[str, str]:
    if missing := [name for name in dict.fromkeys([*claim.runs, claim.base, *SEEDS]) if name not in scores]:
        return NOT_RUN, f"Needs {', '.join(missing)}"
    ways, evidence = [], []
    for run in claim.runs:
        shown = []
        for figure in claim.figures:
            gap, beyond = _gap(scores, run, claim.base, figure)
            ways.append(np.sign(-gap if figure in LOWER_IS_BETTER else gap) if beyond else ALIKE)
            shown.append(f"{NAMES[figure]} **{gap:+.2f}**" if beyond else f"{NAMES[figure]} {gap:+.2f}")
        evidence.append(f"`{run}` less `{claim.base}`: {', '.join(shown)}")
    verdict = HOLDS if 2 * ways.count(claim.way) > len(ways) else NOISE
    return FAILS if set(ways) - {claim.way, ALIKE} else verdict, "; ".join(evidence)


def _gap(scores: Mapping[str, Scores], run: str, base: str, figure: str) -> tuple[float, bool]:
    """The run's figure less the base's, and whether that is beyond noise. The KL term has no resamples."""
    seeds = np.array([scores[name][figure] for name in SEEDS])
    gap, *resampled = scores[run][figure] - (seeds.mean(0) if base in SEEDS else scores[base][figure])
    p = p_value(np.array(resampled)) if resampled else 0.0
    return gap, abs(gap) > np.ptp(seeds[:, 0]) and p is not None and p < LEVEL


def _scores(folder: Path, record: Record) -> Scores:
    counts = read_statistics(folder).arrays
    point, draws = point_figures(counts), resample(counts)
    scores = {name: np.array([value, *draws[name]], dtype=float) for name, value in point.items()}
    return scores | {"kl": np.array([record.log[-1].get("kl", np.nan)])}


def nearest_mean(latents: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each point lies nearest to the mean of its own label's other points."""
    members = labels[:, None] == np.unique(labels)
    sums = members.T @ latents - members[:, :, None] * latents[:, None]
    with np.errstate(invalid="ignore"):
        distances = np.square(sums / (members.sum(0) - members)[:, :, None] - latents[:, None]).sum(2)
    return members[np.arange(len(labels)), np.nan_to_num(distances, nan=np.inf).argmin(1)]


def _space(record: Record, ordered: bool) -> tuple[str, str]:
    """The space counts as ordered if it tells the strategy better than a constant guess does, by two errors."""
    labels = np.array(record.labels)
    found, guess = nearest_mean(np.array(record.latents), labels).mean(), np.bincount(labels).max() / len(labels)
    tells = found > guess + 2 * math.sqrt(guess * (1 - guess) / len(labels))
    evidence = f"The nearest strategy's mean is right for {found:.0%} of {len(labels)} draws of z on valid"
    return HOLDS if tells == ordered else FAILS, f"{evidence}, and the commonest strategy for {guess:.0%}"
