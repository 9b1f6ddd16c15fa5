"""The study's page, rebuilt from the records of its finished runs: it needs no model and no corpus."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from poke_esc.corpus import write_atomically
from poke_esc.errors import PokeError, logger
from poke_esc.evaluation.compare import compare
from poke_esc.evaluation.tables import format_table, markdown_table
from poke_esc.study.claims import RULE, judge
from poke_esc.study.runs import RUNS, TABLES, Record, finished

PAGE = "results.md"
MARK = "<!-- `poke study` keeps what is above this line, and rewrites the rest. -->"


def write_report(out: str | Path) -> str:
    """Write `results.md` and its figures, and return the tables for a terminal."""
    out = Path(out).expanduser()
    if not (records := finished(out)):
        raise PokeError(f"{out} holds no finished run. Add --data to do some.")
    before = (out / PAGE).read_text(encoding="utf-8-sig", errors="surrogateescape") if (out / PAGE).is_file() else ""
    notes = before.partition(MARK)[0] if MARK in before else "# Results of `poke study`\n\n"
    page, shown = [f"{notes}{MARK}\n"], []
    if missing := [name for name in RUNS if name not in records]:
        page.append(f"Not run: {', '.join(missing)}.\n")
    for title, names in TABLES.items():
        if folders := [out / name for name in names if name in records]:
            comparison = compare(folders)
            page += [f"## {title}\n", format_table(comparison, "markdown")]
            shown += [title, format_table(comparison)]
    claims = markdown_table([("The paper says", "Verdict", "Evidence"), *judge(out, records)], texts=3)
    page += ["## The paper's claims\n", f"{RULE}\n", *claims, "", "## Cost\n", *_cost(records)]
    if find_spec("matplotlib"):
        from poke_esc.study.plots import draw_all

        page += ["\n## Figures", *(f"\n![{caption}]({file})" for file, caption in draw_all(out, records).items())]
    else:
        logger.warning("The figures need matplotlib. Run `scripts/setup study`, and then this command again.")
    write_atomically("\n".join([*page, ""]).encode(errors="surrogateescape"), out / PAGE)
    return "\n".join([*shown, f"{len(records)} of {len(RUNS)} runs are finished. See {out / PAGE}"])


def _cost(records: Mapping[str, Record]) -> list[str]:
    rows = [["Run", "Steps", "Training", "Scoring", "On"]]
    for name, record in records.items():
        minutes = [f"{seconds / 60:.1f}" for seconds in (record.training_seconds, record.scoring_seconds)]
        threads = f", {record.threads} thread{'s' * (record.threads > 1)}" if record.threads else ""
        rows.append([name, f"{record.log[-1]['step']:,}", *minutes, record.card or f"CPU{threads}"])
    return ["Minutes, without the shared retriever and index.\n", *markdown_table(rows)]
