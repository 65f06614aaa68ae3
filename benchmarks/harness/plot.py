"""CPU per probe as an SVG bar chart: a group for each kind, in multiples of its floor."""

from clients import FLOOR, PROBEKIT
from per_probe import TITLES, Costs, in_floors

WIDTH, LEFT, UNIT, LINE = 760, 210, 70, 18
LONGEST = 6.5  # A longer bar is cut, and its label tells.


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def bar(y: int, name: str, ratio: float) -> list[str]:
    length = min(ratio, LONGEST) * UNIT
    colour = "#0b6bcb" if name.startswith(PROBEKIT) else "#a8b0b8"
    shapes = [text(LEFT - 8, y + 11, name, 'text-anchor="end"'),
              f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="13" fill="{colour}"/>',
              text(LEFT + max(length, UNIT) + 6, y + 11, f"{ratio:.2f}")]
    if ratio > LONGEST:
        shapes.append(f'<path d="M{LEFT + length - 24:.0f} {y + 15}l8 -17" stroke="#fff" '
                      'stroke-width="5"/>')
    return shapes


def svg(costs_by_kind: dict[str, Costs]) -> str:
    title = "CPU time per probe, in multiples of a bare C loop (the dashed line). Less is better."
    shapes = [text(16, 26, title, 'font-size="14"')]
    y = 46
    for kind, costs in costs_by_kind.items():
        shapes.append(text(16, y + 11, TITLES[kind], 'font-weight="bold"'))
        bars = sorted((in_floors(costs, name), name) for name in costs if name != FLOOR)
        for ratio, name in bars:
            shapes += bar(y, name, ratio)
            y += LINE
        y += LINE
    shapes.append(f'<path d="M{LEFT + UNIT} 40V{y - LINE}" stroke="#222" stroke-dasharray="3"/>')
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="12" fill="#222" role="img">',
        f"<title>{title}</title>", f'<rect width="{WIDTH}" height="{y}" fill="#fff"/>',
        *shapes, "</svg>\n"])
