"""The tables and the chart of encoding.py."""

import importlib.util
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

TASKS = {
    "flat": "A batch on one core, MB/s",
    "two-cores": "A batch on two cores, MB/s",
    "sentence": "One short sentence, microseconds",
    "decode": "Decoding a batch, MB/s",
    "segment": "Tokens with offsets, a text at a time, MB/s",
    "load": "Loading and the first call, seconds",
    "start": "Importing, loading and the first call, seconds",
}


@dataclass
class Cell:
    task: str
    tokenizer: str
    corpus: str
    size: int
    seconds: dict[str, float] = field(default_factory=dict)
    differing: dict[str, int] = field(default_factory=dict)

    @property
    def rival(self) -> str | None:
        """The fastest of the others."""
        others = [name for name in self.seconds if name != "tokkit"]
        return min(others, key=self.seconds.__getitem__, default=None)

    @property
    def lead(self) -> float | None:
        return None if self.rival is None else self.seconds[self.rival] / self.seconds["tokkit"]

    def figure(self, name: str) -> float:
        seconds = self.seconds[name]
        return {"sentence": seconds * 1e6, "load": seconds, "start": seconds}.get(
            self.task, self.size / seconds / 1e6
        )

    def shown(self, name: str) -> str:
        if name not in self.seconds:
            return ""
        note = f" ({self.differing[name]:,} texts differ)" if self.differing[name] else ""
        return f"{self.figure(name):.3g}{note}"

    def summary(self) -> str:
        figures = ", ".join(f"{name} {self.shown(name)}" for name in self.seconds)
        return f"{self.task}, {self.tokenizer}, {self.corpus}: {figures}"


def tables(cells: list[Cell]) -> str:
    lines = []
    for task, title in TASKS.items():
        rows = [cell for cell in cells if cell.task == task]
        if not rows:
            continue
        names = list(dict.fromkeys(name for cell in rows for name in cell.seconds))
        table = [["Tokenizer", "Text", *names, "Lead"], ["---", "---", *["--:"] * (len(names) + 1)]]
        for cell in rows:
            lead = f"{cell.lead:.2f}" if cell.lead else ""
            table.append([cell.tokenizer, cell.corpus, *map(cell.shown, names), lead])
        lines += [f"### {title}", "", *(f"| {' | '.join(row)} |" for row in table), ""]
        if leads := [cell.lead for cell in rows if cell.lead]:
            lines += [f"Geometric mean of the leads: {geometric_mean(leads):.2f}.", ""]
    return "\n".join(lines)


def draw(cells: list[Cell], path: Path) -> None:
    """Chart tokkit against the fastest peer, for batches on one core."""
    rows = [(cell, cell.rival) for cell in cells if cell.task == "flat" and cell.rival]
    if not rows:
        return
    if importlib.util.find_spec("matplotlib") is None:
        print("For a chart, install matplotlib.", file=sys.stderr)
        return
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure = Figure(figsize=(8, 1 + 0.38 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    ours = [cell.figure("tokkit") for cell, _ in rows]
    theirs = [cell.figure(rival) for cell, rival in rows]
    bars = axes.barh([at - 0.2 for at in places], ours, 0.4, color="#1f6feb", label="tokkit")
    axes.bar_label(bars, fmt="%.0f", padding=3)
    bars = axes.barh([at + 0.2 for at in places], theirs, 0.4, color="#aaa", label="fastest peer")
    axes.bar_label(bars, [f"{cell.figure(rival):.0f} {rival}" for cell, rival in rows], padding=3)
    axes.set_yticks(places, [f"{cell.tokenizer}, {cell.corpus}" for cell, _ in rows])
    axes.set(xlabel="MB/s on one core", ylim=(len(rows) - 0.4, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path, metadata={"Date": None})
