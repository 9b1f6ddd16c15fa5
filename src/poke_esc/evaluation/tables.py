"""A comparison as a table: for a terminal, Markdown, LaTeX or a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from poke_esc.corpus import format_csv
from poke_esc.dialogue import clean

LEVEL = 0.05
COLUMNS = {
    "ppl": "PPL",
    "ppl_gold_strategy": "PPL gold",
    "nats_per_reply": "Nats",
    "strategy_accuracy": "Accuracy",
    "strategy_macro_f1": "Macro-F1",
    "strategy_bias": "Bias",
    "bleu_2": "BLEU-2",
    "bleu_4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "distinct_1": "Distinct-1",
    "distinct_2": "Distinct-2",
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}
_LATEX |= {"[": "{[}", "*": "{*}", "|": "$|$"} | {mark: f"\\{mark}" for mark in "&%$#_{}"}


def format_table(comparison: Mapping[str, Any], style: str = "text") -> str:
    """`style` is text, markdown, latex or csv. A spreadsheet gets every figure, and the p-values themselves."""
    runs = comparison["runs"]
    if style == "csv":
        keys = [(part, figure) for figure in runs[0]["figures"] for part in ("figures", "p")]
        header = ["run", *(figure if part == "figures" else f"{figure}_p" for part, figure in keys)]
        return format_csv(header, [[run["name"], *(run[part][figure] for part, figure in keys)] for run in runs])
    shown = [figure for figure in COLUMNS if any(run["figures"][figure] is not None for run in runs)]
    escape = {"text": clean, "markdown": _markdown, "latex": _latex}[style]
    mark = {"text": "*", "markdown": r"\*", "latex": "$^*$"}[style]
    rows = [["Run", *(COLUMNS[figure] for figure in shown)]]
    rows += [[escape(clean(run["name"])), *(_cell(run, figure, mark) for figure in shown)] for run in runs]
    legend = f"{comparison['examples']:,} examples. * differs from {runs[0]['name']} at p < {LEVEL}, uncorrected."
    notes = [escape(clean(note)) for note in (legend, *comparison["notes"])]
    if style == "latex":
        head, *body = (" & ".join(row) + r" \\" for row in rows)
        table = [rf"\begin{{tabular}}{{l{'r' * len(shown)}}}", r"\hline", head, r"\hline", *body, r"\hline"]
        lines = [*table, r"\end{tabular}"]
    elif style == "markdown":
        lines = markdown_table(rows)
    else:
        first, *widths = (max(map(len, column)) + 1 for column in zip(*rows, strict=True))
        padded = [[name, *(cell if cell.endswith(mark) else f"{cell} " for cell in cells)] for name, *cells in rows]
        lines = [" ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for name, *cells in padded]
    return "\n".join([*lines, "", *notes, ""])


def markdown_table(rows: Sequence[Sequence[str]], texts: int = 1) -> list[str]:
    """The first row is the header, and the columns after the first `texts` hold numbers."""
    rule = ["---"] * texts + ["---:"] * (len(rows[0]) - texts)
    return [f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:])]


def _cell(run: Mapping[str, Any], figure: str, mark: str) -> str:
    value, p = run["figures"][figure], run["p"][figure]
    return "-" if value is None else f"{value:.2f}{mark * (p is not None and p < LEVEL)}"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
