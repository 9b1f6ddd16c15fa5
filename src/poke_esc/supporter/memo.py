"""Bounded caches, in memory only, that spare a chat from encoding its earlier turns again at every reply."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from poke_esc.nn.backbone import Backbone, Source
from poke_esc.nn.replies import Encoded

PREFIX_TOKENS = 3072
VECTORS = 1024


class Prefixes:
    """An `Encode` that continues from the longest run of whole blocks that it has seen before."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self.known: dict[Source, Encoded] = {}

    def __call__(self, sources: Sequence[Source]) -> list[Encoded]:
        pasts = [self._longest(source) for source in sources]
        rests = [
            Source(source.tokens[sum(past.sizes) :], source.sizes[len(past.sizes) :]) if past else source
            for source, past in zip(sources, pasts, strict=True)
        ]
        encoded = self.backbone.encode(rests, pasts)
        for source, result in zip(sources, encoded, strict=True):
            self.known = {old: kept for old, kept in self.known.items() if _shared(old, source) < len(old.sizes)}
            self.known[source] = result
        while sum(len(source.tokens) for source in self.known) > PREFIX_TOKENS:
            del self.known[next(iter(self.known))]
        return encoded

    def _longest(self, source: Source) -> Encoded | None:
        best = max(self.known, key=lambda old: _shared(old, source), default=source)
        blocks = min(_shared(best, source), len(source.sizes) - 1) if self.known else 0
        return self.known[best].prefix(blocks) if blocks > 1 else None


def _shared(one: Source, other: Source) -> int:
    """How many blocks two sources begin with in common."""
    for count, (size, end, other_size) in enumerate(zip(one.sizes, accumulate(one.sizes), other.sizes, strict=False)):
        if size != other_size or one.tokens[end - size : end] != other.tokens[end - size : end]:
            return count
    return min(len(one.sizes), len(other.sizes))


class Vectors:
    """Remembers what `embed` gave for the latest texts."""

    def __init__(self, embed: Callable[[Sequence[str]], Tensor]) -> None:
        self.embed = embed
        self.known: dict[str, Tensor] = {}

    def __call__(self, texts: Sequence[str]) -> Tensor:
        if new := [text for text in dict.fromkeys(texts) if text not in self.known]:
            self.known.update(zip(new, self.embed(new), strict=True))
        vectors = torch.stack([self.known[text] for text in texts])
        while len(self.known) > VECTORS:
            del self.known[next(iter(self.known))]
        return vectors
