"""Training from scratch without paying for the tokens that a corpus never uses."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch

from poke_esc.nn.backbone import Backbone


@contextmanager
def pooled_vocabulary(backbone: Backbone, texts: Iterable[str]) -> Iterator[None]:
    """While this lasts, the tokens that `texts` lack share one row, which holds all their probability.

    Had they started alike, they would get the same gradients and stay alike. So each then takes a copy of that row,
    and the model has its whole vocabulary again, with the same likelihoods.
    """
    used = {*backbone.opening, *backbone.reply_start, backbone.end}.union(*map(backbone.tokenize, texts))
    if not (unused := set(range(len(backbone.embedding))) - used):
        yield
        return
    kept = torch.tensor([*sorted(used), min(unused)], device=backbone.device)
    rows = torch.full([len(backbone.embedding)], len(used), device=backbone.device)
    rows[kept] = torch.arange(len(kept), device=backbone.device)
    tables = {backbone.embedding, backbone.head.get_parameter("weight"), backbone.logit_bias}
    for table in tables:
        table.data = table.data[kept]
    backbone.logit_bias.data[-1] += math.log(len(unused))
    backbone.rows = rows
    try:
        yield
    finally:
        backbone.rows = None
        backbone.logit_bias.data[-1] -= math.log(len(unused))
        for table in tables:
            table.data = table.data[rows]
