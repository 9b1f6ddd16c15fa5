"""Running a model over a corpus's examples, without the safety layer: its strategies, likelihoods and replies."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from tqdm import tqdm

from poke_esc.config import Decoding
from poke_esc.dialogue import Conversation
from poke_esc.evaluation.predictions import Prediction
from poke_esc.knowledge.index import conversation_digest
from poke_esc.knowledge.transitions import strategy_id
from poke_esc.models.choice import rank_strategies
from poke_esc.models.windows import cut_windows, targets
from poke_esc.supporter.composer import Job, compose
from poke_esc.supporter.planner import Planner, Prepared

SCORED_TOKENS = 40
EXAMPLES_AT_ONCE = 16
LIKELIHOOD = 1000  # keeps these draws apart from those of the attempts at a reply


@torch.inference_mode()
def likelihoods(
    planner: Planner,
    prepared: Prepared,
    replies: list[list[int]],
    strategies: Sequence[int],
    keys: Sequence[tuple[int, ...]],
) -> list[float]:
    """Each reply's −log of its mean likelihood over draws from the prior, which never reads the reply.

    The draws agree with `strategies` where those are not -1. In expectation this can only overstate the true figure.
    Where a strategy is all that is drawn, the mean is an exact sum.
    """

    def surprise(chosen: Sequence[int], draw: int = 0) -> torch.Tensor:
        streams = [np.random.default_rng([*key, LIKELIHOOD, draw]) for key in keys]
        return planner.backbone.surprise(replies, planner.plan(prepared, list(range(len(keys))), chosen, streams))

    if not planner.model.draws_strategy_only:
        draws = torch.stack([-surprise(strategies, draw) for draw in range(planner.decoding.likelihood_draws)])
        return (math.log(len(draws)) - draws.logsumexp(0)).tolist()
    if min(strategies) >= 0:
        return surprise(strategies).tolist()
    given, every = np.array(strategies)[:, None], np.arange(len(planner.strategies))
    weights = torch.from_numpy(np.where(given < 0, prepared.probs, given == every))
    each = torch.stack([surprise([strategy] * len(keys)) for strategy in every.tolist()], dim=1).cpu()
    return (-(weights.log() - each).logsumexp(1)).tolist()


def predict_conversation(
    planner: Planner,
    conversation: Conversation,
    place: int,
    settings: Decoding,
    seed: int,
    gold_strategy: bool = False,
    infer_history: bool = False,
) -> list[Prediction]:
    """A prediction for each example of the conversation at `place` in its split."""
    seen, predictions = conversation, []
    if infer_history:
        seen = replace(conversation, turns=tuple(replace(turn, strategy=None) for turn in conversation.turns))
    for window in cut_windows(planner.backbone, seen, conversation.examples):
        prepared = planner.prepare([window], [conversation_digest(conversation)])
        turns, keys = [conversation.turns[t] for t in window.targets], [(seed, place, t) for t in window.targets]
        gold = [-1 if turn.inferred else strategy_id(turn, planner.strategies) for turn in turns]
        gold = gold if planner.model.has_strategies else [-1] * len(gold)
        references = targets(planner.backbone, [window], SCORED_TOKENS)
        blind = likelihoods(planner, prepared, references, [-1] * len(gold), keys)
        given = likelihoods(planner, prepared, references, gold, keys) if max(gold) >= 0 else blind
        jobs = []
        for row, key in enumerate(keys):
            ranked = rank_strategies(prepared.probs[row], planner.offsets, settings, np.random.default_rng(key))
            strategy = gold[row] if gold_strategy and gold[row] >= 0 else ranked[0]
            jobs.append(Job(row, [strategy], settings, key, replace(seen, turns=prepared.contexts[row])))
        for start in range(0, len(jobs), EXAMPLES_AT_ONCE):
            list(compose(planner, prepared, jobs[start : start + EXAMPLES_AT_ONCE]))
        predictions += [
            Prediction(
                conversation=place,
                turn=window.targets[row],
                reference=turn.text,
                reply=job.text,
                gold_strategy=None if turn.inferred else turn.strategy,
                strategy=planner.name(job.strategy),
                strategy_probs=planner.probabilities(prepared, row) or None,
                nll=blind[row],
                nll_gold_strategy=given[row] if gold[row] >= 0 else None,
                tokens=len(references[row]),
            )
            for row, (turn, job) in enumerate(zip(turns, jobs, strict=True))
        ]
    return predictions


def predict(
    planner: Planner,
    conversations: Sequence[Conversation],
    settings: Decoding,
    seed: int,
    gold_strategy: bool,
    infer_history: bool,
    progress: bool,
) -> list[Prediction]:
    rows: list[Prediction] = []
    total = sum(len(conversation.examples) for conversation in conversations)
    with tqdm(desc="evaluating", total=total, smoothing=0.02, disable=not progress) as bar:
        for place, conversation in enumerate(conversations):
            rows += predict_conversation(planner, conversation, place, settings, seed, gold_strategy, infer_history)
            bar.update(len(conversation.examples))
    return rows
