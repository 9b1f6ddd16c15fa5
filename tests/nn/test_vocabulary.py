import pytest
import torch

from poke_esc.nn.backbone import Backbone, Source
from poke_esc.nn.hub import find_checkpoint
from poke_esc.nn.replies import Plan, View
from poke_esc.nn.vocabulary import pooled_vocabulary

SAID, REPLY = "My job is gone.", "What happened at work?"


def surprise(backbone, reply=REPLY):
    (encoded,) = backbone.encode([Source.of([backbone.tokenize(SAID)])])
    return backbone.surprise([[*backbone.tokenize(reply), backbone.end]], Plan([View(encoded.span(0, 1))])).sum()


def learn(backbone):
    optimizer = torch.optim.AdamW(backbone.parameters(), 0.01, eps=1e-12)
    for _ in range(5):
        surprise(backbone).backward()
        optimizer.step()
        optimizer.zero_grad()


@pytest.mark.parametrize("kind", ["bart", "blenderbot-small"])
def test_sharing_a_row_learns_what_rows_that_start_alike_learn(pretrained, kind):
    pooled, whole = (Backbone(find_checkpoint(pretrained(kind)[0])).requires_grad_(True) for _ in range(2))
    with pooled_vocabulary(whole, [SAID, REPLY]):
        assert len(whole.embedding) < len(pooled.embedding) / 2
    before = surprise(whole).item()
    learn(whole)
    with pooled_vocabulary(pooled, [SAID, REPLY]):
        learn(pooled)
    assert surprise(pooled).item() < before - 1
    for reply in (REPLY, "Quiz 9, you say?"):
        assert surprise(pooled, reply).item() == pytest.approx(surprise(whole, reply).item(), rel=1e-3)
