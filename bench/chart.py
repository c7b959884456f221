"""Draws the report's panels."""

from pathlib import Path
from typing import Sequence

from matplotlib.figure import Figure

from report import Bars

OURS, OTHERS = "#1f6feb", "#adb5bd"


def draw(panels: Sequence[Bars], caption: str, path: Path) -> None:
    figure = Figure(figsize=(6 * len(panels), 4.2), facecolor="white")
    figure.set_layout_engine("constrained", w_pad=0.15, h_pad=0.15)
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), number)
        names, values = list(panel.values), list(panel.values.values())
        bars = axes.barh(names, values, color=[OURS if n in panel.ours else OTHERS for n in names])
        digits = 0 if max(values) >= 500 else 1
        axes.bar_label(bars, [f"{value:,.{digits}f}" for value in values], padding=4)
        axes.set_title(panel.title, loc="left", fontweight="bold")
        axes.invert_yaxis()
        axes.set_xlim(0, max(values) * 1.15)
        axes.set_xticks([])
        axes.tick_params(left=False)
        for side in ("top", "right", "bottom"):
            axes.spines[side].set_visible(False)
    figure.supxlabel(f"Shorter is better. {caption}", fontsize=9, color="#57606a")
    figure.savefig(path, dpi=100)
