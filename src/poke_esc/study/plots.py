"""The study's figures. Each is drawn if the runs that it needs are finished."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, PercentFormatter

from poke_esc.evaluation.statistics import point_figures, read_statistics
from poke_esc.evaluation.tables import COLUMNS
from poke_esc.study.runs import SYSTEMS, Record

AGAINST_K = ("ppl", "bleu_2", "rouge_l", "distinct_2")


def draw_all(out: Path, records: Mapping[str, Record]) -> dict[str, str]:
    """Save the figures in `out`, and return each file's caption."""
    first, saved = next(iter(records.values())), {name: read_statistics(out / name) for name in records}
    names, captions = first.strategies, {}

    def save(file: str, caption: str, figure: Figure) -> None:
        figure.suptitle(caption)
        figure.savefig(out / file, dpi=90)
        captions[file] = caption

    with rc_context({"text.parse_math": False, "figure.constrained_layout.use": True, "font.size": 9}):
        matrix = shares(np.array(first.transitions), [*names, "(start)"], names, "Previous", "Next")
        save("transitions.png", "Strategy transitions in train", matrix)
        save("flow.png", "Strategies over the course of a conversation", flow(first))
        if drawn := {name: record for name, record in records.items() if record.latents}:
            save("latents.png", "Draws of z on valid, on their two principal axes", latents(drawn))
        by_k = [name for name in records if name.startswith(("reference", "k-"))]
        if any(name.startswith("k-") for name in by_k):
            points = [(records[name].config.model.exemplars, point_figures(saved[name].arrays)) for name in by_k]
            save("exemplars.png", "Scores against k; the points at 10 are the reference's seeds", against_k(points))
        for name in [
            name for name in ("poke", "paper", *records) if name in saved and "confusion" in saved[name].arrays
        ][:1]:
            labels, confusion = saved[name].strategies, saved[name].arrays["confusion"].sum(0)
            save(
                "confusion.png", f"Strategies used by {name} on test", shares(confusion, labels, labels, "Gold", "Used")
            )
        shown = {name: record for name, record in records.items() if name in (*SYSTEMS, "reference")}
        save("training.png", "Training curves, with valid as dots", curves(shown or records))
    return captions


def shares(counts: np.ndarray, rows: Sequence[str], columns: Sequence[str], down: str, across: str) -> Figure:
    """Each row as percentages."""
    figure, percent = Figure((7.5, 6)), 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1e-9)
    axes = figure.add_subplot(xlabel=f"{across} (% of the row)", ylabel=down)
    axes.imshow(percent, cmap="Blues", vmin=0)
    axes.set_xticks(range(len(columns)), columns, rotation=40, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    for (row, column), value in np.ndenumerate(percent):
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", c="w" if value > 0.6 * percent.max() else "k")
    return figure


def flow(record: Record) -> Figure:
    figure, counts = Figure((8, 4)), np.array(record.flow)
    axes = figure.add_subplot(xlabel="Fifth of the conversation", ylabel="Share of supporter turns")
    stages = range(1, len(counts) + 1)
    axes.plot(stages, counts / np.maximum(counts.sum(1, keepdims=True), 1), marker="o", label=record.strategies)
    axes.set_xticks(stages)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.legend(loc="outside right center")
    return figure


def latents(records: Mapping[str, Record]) -> Figure:
    figure = Figure((4 * len(records) + 2.5, 4))
    for axes, (name, record) in zip(figure.subplots(1, len(records), squeeze=False)[0], records.items(), strict=True):
        centred, labels = np.array(record.latents) - np.mean(record.latents, axis=0), np.array(record.labels)
        points = centred @ np.linalg.svd(centred)[2][[0, min(1, centred.shape[1] - 1)]].T
        for label, strategy in enumerate(record.strategies):
            axes.scatter(*points[labels == label].T, s=9, label=strategy)
        axes.set_title(name)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


def against_k(points: Sequence[tuple[int, Mapping[str, float | None]]]) -> Figure:
    figure, ks = Figure((10, 2.8)), sorted({k for k, _ in points})
    for axes, name in zip(figure.subplots(1, len(AGAINST_K)), AGAINST_K, strict=True):
        each, values = np.array([(k, figures[name]) for k, figures in points], dtype=float).T
        axes.plot(ks, [values[each == k].mean() for k in ks])
        axes.scatter(each, values)
        axes.set(xlabel="k", title=COLUMNS[name], xticks=ks)
    return figure


def curves(records: Mapping[str, Record]) -> Figure:
    figure = Figure((8, 4))
    axes = figure.add_subplot(xlabel="Step", ylabel="Nats a token", xscale="log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")  # the default labels are mathematics, which is not parsed here
    axes.xaxis.set_minor_formatter("")
    for place, (name, record) in enumerate(records.items()):
        for split, style in (("train", "-"), ("valid", "o")):
            entries = [entry for entry in record.log if entry["split"] == split]
            steps, nats = [entry["step"] for entry in entries], [entry["nll"] / entry["tokens"] for entry in entries]
            axes.plot(steps, nats, style, c=f"C{place}", label=name if split == "train" else None)
    figure.legend(loc="outside right center")
    return figure
