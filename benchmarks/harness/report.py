"""The table: every figure beside its target."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

FEWEST_ROUNDS = 15


@dataclass(frozen=True)
class Row:
    what: str
    figure: str
    beside: str = ""
    target: str = ""  # A row without one only informs.
    met: bool = False
    unjudged_because: str = ""

    def verdict(self) -> str:
        if self.unjudged_because:
            return f"not judged: {self.unjudged_because}"
        if not self.target:
            return ""
        return "met" if self.met else "**missed**"

    def falls_short(self) -> bool:
        return self.verdict() not in ("", "met")


def too_few(rounds: int) -> str:
    return f"under {FEWEST_ROUNDS} rounds" if rounds < FEWEST_ROUNDS else ""


def median_ratio(tops: Sequence[float], bottoms: Sequence[float]) -> float:
    """Round by round, so that the machine's drift cancels."""
    return statistics.median(top / bottom for top, bottom in zip(tops, bottoms, strict=True))


def ratio_row(what: str, figure: str, ratio: float, limit: float | None, beside: str,
              unjudged_because: str = "") -> Row:
    if limit is None:
        return Row(what, f"{ratio:.2f} ({figure})", beside)
    return Row(what, f"**{ratio:.2f}** ({figure})", beside, f"≤ {limit}", ratio <= limit,
               unjudged_because)


def markdown(rows: list[Row]) -> str:
    lines = [("Measure", "probekit", "Target", "Verdict", "Beside"), ("---",) * 5]
    lines += [(row.what, row.figure, row.target, row.verdict(), row.beside) for row in rows]
    widths = [max(len(line[column]) for line in lines) for column in range(4)] + [0]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
