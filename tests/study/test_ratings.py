import csv
import json

import pytest
import tiny

from poke_esc import PokeError
from poke_esc.study.ratings import fleiss_kappa, sign_test, tally, write_sheet

CORPUS = tiny.toy_corpus(4)


@pytest.fixture
def sheet(tmp_path):
    for run, reply in (("ours", "=Kind words"), ("theirs", "Cold words")):
        places = [(place, turn) for place, talk in enumerate(CORPUS.conversations) for turn in talk.examples]
        rows = [json.dumps({"conversation": place, "turn": turn, "reply": reply}) for place, turn in places]
        (tmp_path / run).mkdir()
        (tmp_path / run / "predictions.jsonl").write_text("\n".join(rows))
    key = write_sheet([tmp_path / "ours", tmp_path / "theirs"], CORPUS, "all", tmp_path / "sheet.csv", 10, 0)
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return key, list(csv.reader(file))


def filled(path, rows, delimiter=","):
    """A rater who prefers kind words overall, finds both fluent, and skips the rest."""
    answers = [[*row[:5], "Tie ", "", "", "", "a." if "Kind" in row[3] else "B"] for row in rows[:0:-1]]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["My ratings"], rows[0], *answers, [""] * 10])
    return path


def test_the_sheet_is_blind_balanced_and_never_replaced(sheet, tmp_path):
    _, rows = sheet
    assert sorted(row[3] for row in rows[1:]) == ["'=Kind words"] * 5 + ["Cold words"] * 5
    assert not any(name in cell for row in rows for cell in row for name in ("ours", "theirs"))
    with pytest.raises(PokeError, match="never replaced"):
        write_sheet([tmp_path / "ours"] * 2, CORPUS, "all", tmp_path / "sheet.csv", 10, 0)


def test_sorted_and_resaved_sheets_are_tallied(sheet, tmp_path):
    key, rows = sheet
    aspects = tally(key, [filled(tmp_path / "one.csv", rows), filled(tmp_path / "two.csv", rows, ";")])["aspects"]
    assert aspects["overall"] == {"win": 20, "tie": 0, "loss": 0, "blank": 0, "p": 2 / 1024, "kappa": None}
    assert (aspects["fluency"]["tie"], aspects["fluency"]["p"], aspects["comforting"]["blank"]) == (20, 1, 20)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Tie ", "both", r'row 3: fluency is "both"'),
        ("Tie ", "?", r'row 3: fluency is "\?"'),
        ("-10,", "-99,", "not in this key"),
        ("item", "id", "item, fluency"),
    ],
)
def test_a_doubtful_sheet_is_refused(sheet, tmp_path, old, new, message):
    path = filled(tmp_path / "one.csv", sheet[1])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(PokeError, match=message):
        tally(sheet[0], [path])


def test_the_statistics_match_worked_examples():
    assert sign_test(8, 2) == pytest.approx(2 * (1 + 10 + 45) / 1024)
    assert fleiss_kappa([[2, 0], [0, 2], [1, 1], [2, 0]]) == pytest.approx((3 / 4 - 17 / 32) / (15 / 32))
