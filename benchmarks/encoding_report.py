"""The tables and the chart of encoding.py."""

import importlib.util
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

TASKS = {
    "flat": "A batch on one core, MB/s",
    "two-cores": "A batch on two cores, MB/s",
    "sentence": "One short sentence, microseconds",
    "decode": "Decoding a batch, MB/s",
    "segment": "Tokens with offsets, a text at a time, MB/s",
    "load": "Loading and the first call, seconds",
    "start": "A whole process that loads and encodes one word, seconds",
}


@dataclass
class Cell:
    task: str
    tokenizer: str
    corpus: str
    size: int
    runs: dict[str, list[float]] = field(default_factory=dict)
    differing: dict[str, int] = field(default_factory=dict)
    """How many texts got other ids than tokkit's, for each library that had any."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.task, self.tokenizer, self.corpus

    def seconds(self, name: str) -> float:
        return median(self.runs[name])

    @property
    def exact_peers(self) -> list[str]:
        """Those that gave tokkit's ids, fastest first."""
        return sorted(self.runs.keys() - {"tokkit", *self.differing}, key=self.seconds)

    @property
    def rival(self) -> str | None:
        """The fastest of those that stayed to the last run."""
        return max(self.exact_peers, key=lambda name: len(self.runs[name]), default=None)

    @property
    def lead(self) -> float | None:
        return self.seconds(self.rival) / self.seconds("tokkit") if self.rival else None

    def figure(self, name: str) -> float:
        seconds = self.seconds(name)
        return {"sentence": seconds * 1e6, "load": seconds, "start": seconds}.get(
            self.task, self.size / seconds / 1e6
        )

    def summary(self) -> str:
        notes = {name: f" ({count:,} texts differ)" for name, count in self.differing.items()}
        figures = (f"{name} {self.figure(name):.3g}{notes.get(name, '')}" for name in self.runs)
        return f"{', '.join(self.key)}: {', '.join(figures)}"

    def row(self) -> list[str]:
        race = ["", "none is exact", ""]
        if self.rival:
            race = [f"{self.figure(self.rival):.3g}", self.rival, f"{self.lead:.2f}"]
        return [self.tokenizer, self.corpus, f"{self.figure('tokkit'):.3g}", *race]


def table(head: str, rule: str, rows: list[list[str]]) -> list[str]:
    return [head, rule, *(f"| {' | '.join(row)} |" for row in rows), ""]


def means(cells: list[Cell]) -> list[str]:
    leads: dict[str, list[float]] = {}
    for cell in cells:
        if cell.lead:
            leads.setdefault(cell.tokenizer, []).append(cell.lead)
    rows = [[name, f"{min(of):.2f}", f"{geometric_mean(of):.2f}"] for name, of in leads.items()]
    return table("| Tokenizer | Least lead | Geometric mean |", "|---|--:|--:|", rows)


def tables(cells: list[Cell]) -> str:
    head = "| Tokenizer | Text | tokkit | Fastest peer | Which | Lead |"
    lines = []
    for task, title in TASKS.items():
        if rows := [cell for cell in cells if cell.task == task]:
            lines += [f"### {title}", "", *(means(rows) if task == "flat" else ())]
            lines += table(head, "|---|---|--:|--:|---|--:|", [cell.row() for cell in rows])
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
