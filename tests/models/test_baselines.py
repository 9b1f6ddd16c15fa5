"""What sets each baseline apart really reaches its replies."""

from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch

import poke_esc
from poke_esc import PokeError
from poke_esc.cli import main
from poke_esc.corpus import Corpus, ReadOptions, read_corpus, write_corpus
from poke_esc.evaluation.inference import predict_conversation
from poke_esc.models.base import Batch
from poke_esc.models.windows import cut_windows
from poke_esc.supporter.planner import Planner
from poke_esc.training.folder import open_folder

TALK = tiny.toy_corpus(1, 5).conversations[0]


@pytest.mark.parametrize("preset", ["transformer", "multi-trs", "moel", "joint", "misc"])
def test_a_baseline_learns(train_tiny, tmp_path, preset):
    model = train_tiny(
        tmp_path / "model", "bart", {"training.epochs": 8, "training.learning_rate": 0.01}, preset=preset
    )
    first, *_, last = (e for e in open_folder(model).log() if e["stage"] == "training" and e.get("split") == "train")
    figures = poke_esc.evaluate(tiny.toy_corpus(), model=model)
    assert figures["nats_per_reply"] < 0.85 * first["nll"]
    assert (figures["strategy_accuracy"] is not None) == (preset in ("joint", "misc"))
    assert all(last[name] < first[name] for name in ("emotion", "strategy") if name in first)


def test_a_model_from_scratch_answers_what_was_said(train_tiny, tmp_path):
    changes = {"training.epochs": 40, "training.patience": None, "training.learning_rate": 0.01}
    supporter = poke_esc.load(train_tiny(tmp_path / "model", "bart", changes, preset="transformer"), safety=None)
    replies = [supporter.reply(said, sampling=poke_esc.Sampling(temperature=0)).text for said in tiny.TOY]
    assert replies == [reply for _, reply in tiny.TOY.values()]


def test_joints_likelihood_is_the_sum_over_its_strategies(train_tiny, tmp_path):
    changes = {"training.epochs": 8, "training.learning_rate": 0.01}
    planner = Planner(train_tiny(tmp_path / "model", "bart", changes, preset="joint"), "cpu", "fp32", ())

    def scored(strategy):
        talk = replace(TALK, turns=(*TALK.turns[:5], replace(TALK.turns[5], strategy=strategy)))
        return predict_conversation(planner, talk, 0, planner.decoding, 0)

    first, _, last = scored(None)
    each = {name: scored(name)[2].nll_gold_strategy for name in planner.strategies}
    assert np.ptp(list(each.values())) > 0.1
    assert last.nll == pytest.approx(-np.log(sum(p * np.exp(-each[n]) for n, p in last.strategy_probs.items())))
    assert first.nll_gold_strategy == pytest.approx(scored("Question")[0].nll_gold_strategy)


def test_moel_writes_by_the_listener_that_is_chosen(train_tiny, tmp_path):
    planner = Planner(
        train_tiny(tmp_path / "model", "bart", {"training.learning_rate": 0.02}, preset="moel"), "cpu", "fp32", ()
    )
    prepared = planner.prepare(cut_windows(planner.backbone, TALK, [1]))
    with torch.inference_mode():
        batch = Batch.of(prepared.reading.select([0] * 7), prepared.evidence.select([0] * 7))
        each = planner.backbone.surprise([[5, 6, 7]] * 7, planner.model.listening(batch, torch.eye(7)))
    assert len(np.unique(each.numpy().round(3))) > 3


def test_baselines_say_what_they_lack(train_tiny, tmp_path):
    unfelt = Corpus([replace(talk, emotion="") for talk in tiny.toy_corpus().conversations])
    with pytest.raises(PokeError, match="each conversation's emotion"):
        train_tiny(tmp_path / "moel", "bart", data=unfelt, preset="moel")
    supporter = poke_esc.load(train_tiny(tmp_path / "plain", "bart", preset="transformer"), safety=None)
    assert supporter.reply("My job is gone.").strategy is None
    with pytest.raises(PokeError, match="no strategy"):
        supporter.suggest("My job is gone.")


def test_misc_attends_to_commonsense_from_files_and_from_a_checkpoint(train_tiny, pretrained, tmp_path):
    pieces = tmp_path / "pieces"
    pieces.mkdir()
    (pieces / "testWithStrategy_short.tsv").write_text("3 0 0 My job is gone. EOS 3 1 1 [Question] What happened?\n")
    (pieces / "testComet.txt").write_text("[xReact] sad__EOS__[xWant] work__EOS__\n")
    (pieces / "testComet_st.txt").write_text("[xAttr] poor__EOS__\n")
    (read,) = read_corpus(pieces).conversations
    assert (read.turns[0].commonsense, read.commonsense) == ("[xReact] sad [xWant] work", "[xAttr] poor")

    plain, inferred = tmp_path / "plain.jsonl", tmp_path / "inferred.jsonl"
    write_corpus(tiny.toy_corpus(4).conversations, plain)
    assert main(["data", str(plain), "--comet", pretrained("bart")[0], "--out", str(inferred)]) == 0
    generated = read_corpus(inferred).conversations[0]
    assert generated.commonsense.startswith("[xAttr]") and generated.turns[0].commonsense.startswith("[xAttr]")

    planner = Planner(train_tiny(tmp_path / "model", "bart", data=inferred, preset="misc"), "cpu", "fp32", ())
    for talk in (read, generated):
        versions = talk, replace(talk, commonsense="[xAttr] rich")
        one, other = (predict_conversation(planner, each, 0, planner.decoding, 0)[0].nll for each in versions)
        assert one != pytest.approx(other, abs=1e-3)


def test_the_papers_protocol_splits_pieces_of_ten_turns():
    whole, pieces = read_corpus("starter"), read_corpus("starter", ReadOptions(pieces=True))
    replies = [[talk.turns[turn] for talk in c.conversations for turn in talk.examples] for c in (whole, pieces)]
    assert replies[0] == replies[1]
    assert {len(piece.examples) for piece in pieces.conversations} == {1}
    assert max(len(piece.turns) for piece in pieces.conversations) == 10
    assert len(pieces.split("test")) / len(pieces.conversations) == pytest.approx(0.15, abs=0.01)
