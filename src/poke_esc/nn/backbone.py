"""A pretrained writer behind one interface: `encode` a source, `start` replies to it, and `decode` their tokens.

An encoder-decoder's source feeds cross-attention. A decoder-only model's source is its own keys and values.
In both, the memory joins every decoder self-attention layer, is seen by the reply alone, and takes no positions.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from poke_esc.errors import PokeError
from poke_esc.nn.attention import Cache, Scope, additive
from poke_esc.nn.device import CPU, Runtime
from poke_esc.nn.hub import Checkpoint
from poke_esc.nn.layers import Linear
from poke_esc.nn.loss import token_losses
from poke_esc.nn.replies import DISTANCES, Encoded, Plan, Replies
from poke_esc.nn.tokenizer import load_tokenizer
from poke_esc.nn.weights import Tensors, bart_stack, llama_stack

PASS_TOKENS = 256  # encoded together; the states of more would fall out of a processor's cache
RUN_TOKENS = 128  # attend together, so that most of the keys that a mask would hide are never read
LOSS_CHUNK = 320  # the most tokens whose logits exist at once; each chunk reads the whole vocabulary's weights


class Marker(IntEnum):
    """The source tokens: the paper's five, and one for each speaker. Their ids are negative, so no text spells one."""

    CTX = -1
    POST = -2
    ST = -3
    EXEM = -4
    SEP = -5
    SEEKER = -6
    SUPPORTER = -7


# Each marker starts as a word's embedding, so that a frozen model reads a plain transcript.
_MARKER_WORDS = ("Context", "Post", "Background", "Example", ";", "User", "Helper")


@dataclass(frozen=True)
class Source:
    """Token ids in blocks of the given `sizes`. A block attends to itself and to the blocks before it."""

    tokens: tuple[int, ...]
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, blocks: Sequence[Sequence[int]]) -> "Source":
        return cls(tuple(chain.from_iterable(blocks)), tuple(map(len, blocks)))


def _runs(sizes: Sequence[int], tokens: int) -> list[list[int]]:
    """Consecutive blocks, in runs that end once they have so many tokens."""
    runs: list[list[int]] = []
    for size in sizes:
        if not runs or sum(runs[-1]) >= tokens:
            runs.append([])
        runs[-1].append(size)
    return runs


class Backbone(nn.Module):
    """BART, BlenderBot-small or a model of the Llama family, frozen until someone says otherwise."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime = CPU) -> None:
        super().__init__()
        config, kind = checkpoint.config, checkpoint.config.get("model_type")
        if kind not in ("bart", "blenderbot-small", "llama"):
            raise PokeError(f"{checkpoint.name} is a {kind} model; a backbone is a bart, blenderbot-small or llama.")
        self.checkpoint, self.runtime, self.decoder_only = checkpoint, runtime, kind == "llama"
        self.tokenizer, tensors = load_tokenizer(checkpoint), Tensors(checkpoint)
        embedding = tensors.take("shared.weight", "embed_tokens.weight", "encoder.embed_tokens.weight")
        self.embedding = nn.Parameter(embedding, requires_grad=False)
        self.head: nn.Module = Linear(embedding.shape[1], len(embedding), bias=False)
        self.tied = tied = config.get("tie_word_embeddings", not self.decoder_only)
        self.head.weight = self.embedding if tied else nn.Parameter(tensors.take("lm_head.weight"), requires_grad=False)
        self.logit_bias = nn.Parameter(tensors.left.pop("final_logits_bias", torch.zeros(1, len(embedding)))[0])
        words = [self.tokenizer.encode(word)[0] for word in _MARKER_WORDS]
        self.markers = nn.Parameter(embedding[words].float(), requires_grad=False)
        self.added: nn.Parameter | None = None
        self.rows: Tensor | None = None
        """Each token's row of the embedding and the head, while some share one."""
        if self.decoder_only:
            self.encoder = self.decoder = llama_stack(config, tensors)
            self.colon, self.end = self.tokenizer.encode("a:")[-1], self.tokenizer.encode("a\n")[-1]
            self.opening, self.reply_start = [config["bos_token_id"]], [Marker.SUPPORTER.value, self.colon]
        else:
            self.encoder, self.decoder = (bart_stack(config, tensors, side) for side in ("encoder", "decoder"))
            self.end, bos = config["eos_token_id"], config["bos_token_id"]
            self.opening, self.reply_start = [bos], [self.end, bos] if kind == "bart" else [bos]
            shape = self.decoder.shape
            self.shares = nn.Parameter(torch.tensor([1.0, -1.0]).repeat(shape.layers, 1))  # context, post
            self.distance_bias = nn.Parameter(torch.zeros(shape.heads, DISTANCES))
        tensors.finish()

    @property
    def width(self) -> int:
        return self.decoder.shape.width

    @property
    def device(self) -> torch.device:
        return self.logit_bias.device

    def separate_encoder(self) -> None:
        """Give a decoder-only model's encoder modules of its own over the same weights, so adapters can pass it by."""
        if self.encoder is self.decoder:
            self.encoder = copy.deepcopy(self.decoder, {id(p): p for p in self.decoder.parameters()})

    def fork_decoder(self, copies: int) -> None:
        """Give an encoder-decoder copies of its first decoder layer, for a plan's `mixture` to weigh."""
        self.decoder.fork(copies)
        self.shares = nn.Parameter(torch.cat([self.shares[:1].expand(copies, -1), self.shares]))

    def favour_recent(self) -> None:
        """Start cross-attention on the newest utterances, each head by its own slope, and give the post an equal share.

        An untrained head spreads itself over a whole conversation, and so learns little from any of it.
        """
        self.distance_bias.data = -torch.linspace(1, 0, len(self.distance_bias))[:, None] * torch.arange(DISTANCES)
        self.shares.data.zero_()

    def add_tokens(self, names: Sequence[str]) -> list[int]:
        """Learnt tokens for a model's own use, each starting as the mean of its name's. Returns their ids."""
        self.added = nn.Parameter(torch.stack([self.embedding[self.tokenize(name)].float().mean(0) for name in names]))
        return [-1 - len(Marker) - place for place in range(len(names))]

    def tokenize(self, text: str) -> list[int]:
        return self.tokenizer.encode(" " + text) if text else []

    def frame(self, marker: Marker, ids: Sequence[int]) -> list[int]:
        """An utterance led by its source token."""
        return [marker.value, self.colon, *ids, self.end] if self.decoder_only else [marker.value, *ids]

    def embed(self, tokens: Sequence[int]) -> Tensor:
        ids = torch.tensor(tokens, device=self.device)
        # A tied head makes the whole gradient anyway, so these rows are added to it without a second one of that size.
        words = F.embedding(self._rows(ids.clamp(min=0)), self.embedding, sparse=self.tied and ids.is_cpu).float()
        if min(tokens) >= 0:
            return words
        own = self.markers if self.added is None else torch.cat([self.markers, self.added])
        return torch.where(ids[:, None] < 0, F.embedding((-1 - ids).clamp(min=0), own), words)

    def _rows(self, ids: Tensor) -> Tensor:
        return ids if self.rows is None else self.rows[ids]

    def read(
        self,
        sources: Sequence[Source],
        depths: Sequence[int],
        caches: Sequence[Cache | None] = (),
        by_block: bool = False,
    ) -> list[Tensor]:
        """The encoder's states `[N, D]` at each depth, for sources laid end to end. Each continues its cache."""
        scopes, positions = [], []
        for source, cache in zip(sources, caches or [None] * len(sources), strict=True):
            past = cache.lengths[0] if cache else 0
            positions.append(torch.arange(past, past + len(source.tokens)))
            skipping = cache and not self.decoder_only  # the causal kernel skips for itself
            for blocks in _runs(source.sizes, 0 if by_block else RUN_TOKENS if skipping else len(source.tokens)):
                scopes.append(self._scope(blocks, past, cache))
                past += sum(blocks)
        embedded = self.embed(list(chain.from_iterable(source.tokens for source in sources)))
        with self.runtime.autocast():
            return self.encoder(embedded, torch.cat(positions).to(self.device), scopes, depths)

    def _scope(self, blocks: Sequence[int], past: int, cache: Cache | None) -> Scope:
        size = sum(blocks)
        scope = Scope(size, causal=self.decoder_only and not past, cache=cache)
        if not scope.causal and (self.decoder_only or len(blocks) > 1):
            sizes = torch.tensor([1] * size if self.decoder_only else blocks)
            ends = past + sizes.cumsum(0).repeat_interleave(sizes)
            scope.mask = additive(torch.arange(past + size) < ends[:, None]).to(self.device)
        return scope

    def pool(self, states: Tensor, sizes: Sequence[int]) -> Tensor:
        """Each block's vector `[blocks, 2D]`: its own token's state, and the mean of all its states.

        A block's own token is its source token or, where attention runs one way, its closing one.
        """
        counts = torch.tensor(sizes, device=states.device)
        ends = counts.cumsum(0)
        means = torch.stack([block.mean(0) for block in states.float().split(list(sizes))])
        return torch.cat([states[ends - 1 if self.decoder_only else ends - counts].float(), means], dim=1)

    def encode(self, sources: Sequence[Source], pasts: Sequence[Encoded | None] = ()) -> list[Encoded]:
        """Encode sources, several in a pass. One with a past is what follows it, and the result covers both.

        Given `pasts`, even empty ones, attention goes block by block, so it rounds alike wherever a past ends.
        """
        encoded, start, tokens, given = [], 0, 0, pasts or [None] * len(sources)
        for stop, source in enumerate(sources, 1):
            tokens += len(source.tokens)
            if stop == len(sources) or (pasts and tokens + len(sources[stop].tokens) > PASS_TOKENS):
                encoded += self._encode(sources[start:stop], given[start:stop], by_block=bool(pasts))
                start, tokens = stop, 0
        return encoded

    def _encode(self, sources: Sequence[Source], pasts: Sequence[Encoded | None], by_block: bool) -> list[Encoded]:
        layers = self.encoder.shape.layers
        caches = [
            Cache([[own] for own in past.own] if past else [[]] * layers, by_block * sum(source.sizes[1:]))
            for source, past in zip(sources, pasts, strict=True)
        ]
        # A decoder-only model's top layers are about the next word, and say less of what has been read.
        depth = max(1, 2 * layers // 3) if self.decoder_only else layers
        telling, last = self.read(sources, [depth, layers], caches, by_block)
        vectors = self.pool(telling, [size for source in sources for size in source.sizes])
        lengths, crosses = [len(source.tokens) for source in sources], []
        with self.runtime.autocast():
            for layer in self.decoder:
                if layer.cross is not None:
                    crosses.append(layer.cross.heads(layer.cross.key_value(last)).split(lengths, dim=1))
        encoded = []
        for index, pooled in enumerate(vectors.split([len(source.sizes) for source in sources])):
            sizes, cross = sources[index].sizes, [keys[index] for keys in crosses]
            if past := pasts[index]:
                sizes, pooled = past.sizes + sizes, torch.cat([past.vectors, pooled])
                cross = [torch.cat(pair, dim=1) for pair in zip(past.cross, cross, strict=True)]
            encoded.append(Encoded(sizes, pooled, caches[index].layers(), cross))
        return encoded

    def start(self, plan: Plan, room: int = 0) -> Replies:
        """Begin a reply for each row. `room` is the most tokens that it will write, and 0 for whole replies at once."""
        offsets, memories = [view.context.end if self.decoder_only else 0 for view in plan.views], []
        if plan.memory is not None:
            # The memory lies where the reply starts: a rotary key at position 0 would fade as a conversation grows.
            positions = torch.tensor(offsets, device=self.device).repeat_interleave(plan.memory.shape[1])
            rotation, slots = self.decoder.rotation(positions), plan.memory.flatten(0, 1)
            with self.runtime.autocast():
                memories = [layer.project(slots, rotation)[1] for layer in self.decoder]
        if plan.gains is not None:
            each = plan.gains.repeat(1, 1, len(offsets))[..., None].to(memories[0].dtype)
            memories = [keys_values * gain for keys_values, gain in zip(memories, each, strict=True)]
        bias = None if self.decoder_only else self.distance_bias
        return Replies(plan, memories, self.reply_start, offsets, self.decoder.shape.layers, bias, room, self.device)

    def decode(self, tokens: Sequence[Sequence[int]], replies: Replies) -> Tensor:
        """The states `[N, D]` of each row's next tokens. A row that has finished is given none."""
        rows, positions, scopes = replies.advance([len(row) for row in tokens])
        embedded, plan = self.embed(list(chain.from_iterable(tokens))), replies.plan
        if plan.steer is not None:
            embedded = embedded + plan.steer.index_select(0, rows)
        mixture = None if plan.mixture is None else plan.mixture.index_select(0, rows)
        with self.runtime.autocast():
            return self.decoder(embedded, positions, scopes, (), None if self.decoder_only else self.shares, mixture)[0]

    def logits(self, states: Tensor) -> Tensor:
        with self.runtime.autocast():
            return self.head(states).float().add_(self.logit_bias)

    def surprise(self, targets: Sequence[Sequence[int]], plan: Plan) -> Tensor:
        """Teacher forcing: each row's negative log-likelihood `[B]`, summed over its target tokens."""
        replies = self.start(plan)
        lead = len(replies.leads[0]) - 1
        states = self.decode([[*own, *row[:-1]] for own, row in zip(replies.leads, targets, strict=True)], replies)
        lengths = [len(row) for row in targets]
        states = torch.cat([row[lead:] for row in states.split([lead + length for length in lengths])])
        gold = self._rows(torch.tensor(list(chain.from_iterable(targets)), device=self.device))
        with self.runtime.autocast():
            count = math.ceil(len(gold) / LOSS_CHUNK)
            chunks = zip(states.tensor_split(count), gold.tensor_split(count), strict=True)
            losses = [token_losses(self.head(chunk), self.logit_bias, labels) for chunk, labels in chunks]
        return torch.stack([row.sum() for row in torch.cat(losses).split(lengths)])
