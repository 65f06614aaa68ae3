"""The table: every figure beside its target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    figure: str
    beside: str = ""
    target: str = ""
    met: bool | None = None


def ratio_row(what: str, figure: str, ratio: float, limit: float, beside: str) -> Row:
    return Row(what, f"**{ratio:.2f}** ({figure})", beside, f"≤ {limit}", ratio <= limit)


def markdown(rows: list[Row]) -> str:
    verdicts = {None: "", True: "met", False: "**missed**"}
    lines = [("Measure", "probekit", "Target", "Verdict", "Beside"), ("---",) * 5]
    lines += [(row.what, row.figure, row.target, verdicts[row.met], row.beside) for row in rows]
    widths = [max(len(line[column]) for line in lines) for column in range(4)] + [0]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
