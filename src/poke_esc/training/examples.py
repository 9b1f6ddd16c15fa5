"""The train and valid splits made ready for the model: windows, and each example's evidence and gold strategy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from torch import Tensor

from poke_esc.models.evidence import Evidence
from poke_esc.models.windows import Window

APART_EXAMPLES = 4  # each brings a context and ten exemplars of its own, so few fit in memory at once


@dataclass(frozen=True)
class Part:
    """Examples of one window that go through the model together, and their rows."""

    window: Window
    rows: list[int]

    @property
    def reply_tokens(self) -> int:
        return sum(len(self.window.tokens[target - self.window.first]) for target in self.window.targets)


@dataclass(frozen=True)
class Examples:
    """The rows of `evidence` and `gold` are train's and then valid's."""

    train: list[Part]
    valid: list[Part]
    evidence: Evidence
    gold: Tensor
    corpus_rows: int
    """How many of train's come from the corpus, before those of the lessons."""

    @property
    def train_rows(self) -> int:
        return sum(len(part.rows) for part in self.train)

    @property
    def texts(self) -> set[str]:
        """All that a model can read or write in these examples."""
        talks = [part.window.conversation for part in (*self.train, *self.valid)]
        said = {text for talk in talks for turn in talk.turns for text in (turn.text, turn.commonsense)}
        return said | {text for talk in talks for text in (talk.situation, talk.commonsense)}


def divide(windows: Sequence[Window], one_pass: bool, first_row: int) -> list[Part]:
    parts = []
    starts = accumulate((len(window.targets) for window in windows), initial=first_row)
    for window, start in zip(windows, starts, strict=False):
        size = len(window.targets) if one_pass else APART_EXAMPLES
        for place in range(0, len(window.targets), size):
            targets = window.targets[place : place + size]
            parts.append(Part(replace(window, targets=targets), [start + place + i for i in range(len(targets))]))
    return parts
