import numpy as np
import pytest

from poke_esc.study.claims import (
    ALIKE,
    BETTER,
    CLAIMS,
    FAILS,
    HOLDS,
    NOISE,
    NOT_RUN,
    WORSE,
    Claim,
    nearest_mean,
    weigh,
)
from poke_esc.study.runs import RUNS, SEEDS


def scores(gaps, seeds=(-0.1, 0, 0.1), spread=0.01):
    """The seeds lie around 10 on every figure, and the run `variant` at these gaps from that."""
    wobble = np.array([0, *np.linspace(-spread, spread, 200)])
    found = {name: dict.fromkeys(gaps, np.full(201, 10.0 + own)) for name, own in zip(SEEDS, seeds, strict=True)}
    return found | {"variant": {figure: 10 + gap + wobble for figure, gap in gaps.items()}}


@pytest.mark.parametrize(
    ("way", "gaps", "verdict"),
    [
        (WORSE, {"bleu_2": -1}, HOLDS),
        (WORSE, {"ppl": 1}, HOLDS),
        (BETTER, {"ppl": 1}, FAILS),
        (WORSE, {"bleu_2": -1, "bleu_4": -1, "rouge_l": 0.15}, HOLDS),
        (WORSE, {"bleu_2": -1, "bleu_4": -1, "rouge_l": 1}, FAILS),
        (WORSE, {"bleu_2": -1, "rouge_l": -0.15}, NOISE),
        (ALIKE, {"bleu_2": 0.15}, HOLDS),
        (ALIKE, {"bleu_2": 0.15, "rouge_l": 1}, FAILS),
    ],
)
def test_a_verdict_follows_the_gaps_that_are_beyond_noise(way, gaps, verdict):
    assert weigh(Claim("", ["variant"], way, list(gaps)), scores(gaps))[0] == verdict


def test_a_gap_must_pass_both_the_seeds_and_the_bootstrap():
    claim, gaps = Claim("", ["variant"], WORSE, ["bleu_2"]), {"bleu_2": -1}
    assert weigh(claim, scores(gaps)) == (HOLDS, "`variant` less `reference`: BLEU-2 **-1.00**")
    assert weigh(claim, scores(gaps, seeds=(-0.6, 0, 0.6))) == (NOISE, "`variant` less `reference`: BLEU-2 -1.00")
    assert weigh(claim, scores(gaps, spread=2))[0] == NOISE


def test_no_verdict_is_given_without_every_seed():
    found = scores({"bleu_2": -1})
    del found[SEEDS[2]]
    assert weigh(Claim("", ["variant"], WORSE, ["bleu_2"]), found) == (NOT_RUN, f"Needs {SEEDS[2]}")


def test_the_claims_name_every_run_of_the_paper():
    assert {name for claim in CLAIMS for name in (*claim.runs, claim.base, *SEEDS)} == set(RUNS) - {"poke"}


def test_a_point_is_left_out_of_its_own_mean():
    points, labels = np.array([[0.0], [1], [10], [11], [30]]), np.array([0, 0, 3, 3, 5])
    assert nearest_mean(points, labels).tolist() == [True, True, True, True, False]
