"""What runs on a CUDA card gives what it gives on the processor. The networks are tiny and random."""

import pytest
import tiny
import torch

import poke_esc
from poke_esc.config import PRESETS
from poke_esc.training import trainer
from poke_esc.training.folder import open_folder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA card")

CARD = {"device": "cuda", "precision": "auto"}
LONGER = {"training.epochs": 8, "training.learning_rate": 0.01}
MODELS = [(preset, "bart", {}) for preset in PRESETS] + [
    ("poke", "llama", {}),
    ("poke", "llama-3", {"model.frozen_encoder": False}),
    ("paper", "blenderbot-small", {"model.tuning": "full"}),
]


@pytest.mark.parametrize(("preset", "kind", "changes"), MODELS)
def test_a_model_learns_on_the_card_and_scores_alike_everywhere(train_tiny, tmp_path, preset, kind, changes):
    model = train_tiny(tmp_path / "model", kind, LONGER | changes, preset=preset, **CARD)
    first, *_, last = (e for e in open_folder(model).log() if e["stage"] == "training" and e.get("split") == "train")
    assert last["nll"] < first["nll"]
    processor, exact, rounded = (
        poke_esc.evaluate(tiny.toy_corpus(3, 1), model=model, split="all", device=device, precision=precision)
        for device, precision in (("cpu", "fp32"), ("cuda", "fp32"), ("cuda", "bf16"))
    )
    assert exact["nats_per_reply"] == pytest.approx(processor["nats_per_reply"], rel=1e-3)
    assert rounded["nats_per_reply"] == pytest.approx(processor["nats_per_reply"], rel=0.03)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_card_replies_suggests_and_reviews(toy_model, precision):
    supporter = poke_esc.load(toy_model, device="cuda", precision=precision, safety=None)
    for said, (strategy, text) in tiny.TOY.items():
        reply = supporter.reply(said)
        assert (reply.strategy, reply.text, "".join(supporter.stream(said))) == (strategy, text, text)
        assert supporter.suggest(said).drafts[0].strategy == strategy
    talk = tiny.toy_corpus(1, 5).conversations[0]
    read = supporter.read_strategies(talk, list(talk.examples))
    assert [max(probs, key=probs.get) for probs in read] == [talk.turns[turn].strategy for turn in talk.examples]


def test_an_index_built_on_the_card_is_the_processors(toy_model, tmp_path):
    processor, card = (
        open_folder(poke_esc.index(tiny.toy_corpus(4, 2), tmp_path / device, model=toy_model, device=device)).index()
        for device in ("cpu", "cuda")
    )
    assert card.entries == processor.entries
    assert torch.cosine_similarity(card.keys.float(), processor.keys.float()).min() > 0.99


def test_a_run_that_began_on_the_card_resumes_and_continues_there(train_tiny, tmp_path, monkeypatch):
    whole = open_folder(train_tiny(tmp_path / "whole", **CARD))
    step, calls = trainer.Trainer._step, iter(range(6))

    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(trainer, "SAVE_SECONDS", 0)
        patch.setattr(trainer.Trainer, "_step", lambda *given: (next(calls), step(*given))[1])
        train_tiny(tmp_path / "resumed", **CARD)
    resumed = open_folder(train_tiny(tmp_path / "resumed", **CARD))
    torch.testing.assert_close(resumed.weights(), whole.weights(), atol=0.01, rtol=0.01)

    continued = open_folder(poke_esc.train(tiny.toy_corpus(8, 3), tmp_path / "more", init=whole.path, **CARD))
    assert continued.manifest.sha256 != whole.manifest.sha256
