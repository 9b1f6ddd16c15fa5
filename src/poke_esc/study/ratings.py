"""The paper's human evaluation: a blind, shuffled A/B sheet for two runs, and the tally of the filled sheets."""

import math
import random
import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from poke_esc.corpus import Corpus, ReadOptions, format_csv, names, read_columns, write_atomically
from poke_esc.errors import PokeError
from poke_esc.evaluation.predictions import read_predictions

ASPECTS = {
    "fluency": "which is more fluent and understandable?",
    "identification": "which explores the problem better?",
    "comforting": "which comforts more skilfully?",
    "suggestion": "which advice is more helpful?",
    "overall": "which support do you prefer?",
}
SHOWN_TURNS = 10
OUTCOMES = ("win", "tie", "loss")


class Key(BaseModel):
    """`first` says, for each item of the sheet, on which side the first run's reply is."""

    runs: tuple[str, str]
    first: dict[str, Annotated[str, Field(pattern="^[ab]$")]]


def write_sheet(runs: Sequence[str | Path], corpus: Corpus, split: str, out: str | Path, size: int, seed: int) -> Path:
    """Write the sheet and return its key's path. The seed picks the examples, but not the sides."""
    out, conversations = Path(out).expanduser(), corpus.split(split)
    key = out.with_suffix(".key.json")
    if out.suffix.lower() != ".csv" or out.exists() or key.exists():
        raise PokeError(f"{out}: choose a new name that ends in .csv. A sheet and its key are never replaced.")
    one, other = (read_predictions(Path(run) / "predictions.jsonl", conversations, corpus.strategies) for run in runs)
    if not 1 <= size <= len(one):
        raise PokeError(f"the {split} split has {len(one):,} examples, so ask for 1 to {len(one):,}.")
    sides = [("a", "b")[place % 2] for place in range(size)]
    random.SystemRandom().shuffle(sides)
    rows, first, batch = [], {}, secrets.token_hex(2)  # so that a sheet is not tallied under another's key
    for number, (place, side) in enumerate(zip(random.Random(seed).sample(range(len(one)), size), sides, strict=True)):
        talk, replies = conversations[one[place].conversation], [one[place].reply, other[place].reply]
        context = "\n".join(f"{t.speaker.title()}: {t.text}" for t in talk.turns[: one[place].turn][-SHOWN_TURNS:])
        first[item := f"q{batch}-{number + 1}"] = side
        rows.append([item, talk.situation, context, *replies[:: 1 if side == "a" else -1], *[""] * len(ASPECTS)])
    questions = [f"{aspect} (A, B or tie: {question})" for aspect, question in ASPECTS.items()]
    write_atomically(Key(runs=(str(runs[0]), str(runs[1])), first=first).model_dump_json().encode(), key)
    sheet = format_csv(["item", "situation", "conversation", "reply A", "reply B", *questions], rows)
    write_atomically(sheet.encode("utf-8-sig"), out)
    return key


def tally(key_path: str | Path, sheets: Sequence[str | Path], encoding: str = "utf-8") -> dict[str, Any]:
    """The first run's wins, ties and losses over all ratings, a sign test over items, and Fleiss's kappa."""
    try:
        key = Key.model_validate_json(Path(key_path).read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeError):
        raise PokeError(f"{key_path} is not a key. Name the .key.json that `poke rate sheet` wrote first.") from None
    if len({Path(sheet).resolve() for sheet in sheets}) < len(sheets):
        raise PokeError("a sheet is named twice, which would count its rater twice. Name each once.")
    rated, aspects = [_read_sheet(Path(sheet), key, encoding) for sheet in sheets], {}
    for aspect in ASPECTS:
        votes = [Counter(rater.get((item, aspect)) or "blank" for rater in rated) for item in key.first]
        totals = {outcome: sum(vote[outcome] for vote in votes) for outcome in (*OUTCOMES, "blank")}
        # Raters of one item are not independent, so an item counts once, for the side that more of them chose.
        wins, losses = sum(v["win"] > v["loss"] for v in votes), sum(v["win"] < v["loss"] for v in votes)
        whole = [[vote[outcome] for outcome in OUTCOMES] for vote in votes if not vote["blank"]]
        aspects[aspect] = totals | {"p": sign_test(wins, losses), "kappa": fleiss_kappa(whole)}
    return {"runs": key.runs, "raters": len(rated), "items": len(key.first), "aspects": aspects}


def _read_sheet(path: Path, key: Key, encoding: str) -> dict[tuple[str, str], str]:
    outcomes: dict[tuple[str, str], str] = {}
    for place, (item, *answers) in read_columns(path, ["item", *ASPECTS], ReadOptions(encoding=encoding)):
        if (side := key.first.get(item := item.lower())) is None or (item, "overall") in outcomes:
            cause = "is on an earlier row too" if side else "is not in this key"
            raise PokeError(
                f"{place}: the item {names.quoted(item)} {cause}. Check the row, and that the key is this sheet's."
            )
        for aspect, answer in zip(ASPECTS, answers, strict=True):
            if (said := names.key(answer) or answer) not in ("a", "b", "tie", ""):
                raise PokeError(f"{place}: {aspect} is {names.quoted(answer)}. Write A, B or tie, or leave it empty.")
            outcomes[item, aspect] = said if said in ("tie", "") else "win" if said == side else "loss"
    if not any(outcomes.values()):
        raise PokeError(f"{path} has no ratings. Save it again after filling it in.")
    return outcomes


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value."""
    return min(1.0, 2 * sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1)) / 2 ** (wins + losses))


def fleiss_kappa(items: Sequence[Sequence[int]]) -> float | None:
    """Agreement beyond chance, from each item's votes by category; `None` for one rater, or one answer throughout."""
    if not items or (raters := sum(items[0])) < 2:
        return None
    chance = sum((sum(column) / (raters * len(items))) ** 2 for column in zip(*items, strict=True))
    agreed = sum(count * (count - 1) for item in items for count in item) / (len(items) * raters * (raters - 1))
    return None if chance == 1 else (agreed - chance) / (1 - chance)
