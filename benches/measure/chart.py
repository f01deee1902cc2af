"""The bar chart of the budget layers."""

from collections.abc import Sequence

from .compare import A76, Comparison, describe
from .layers import Layer
from .markdown import PAGE

SERIES = {"neonconv": "#0072b2", "best NCHW peer": "#e69f00", "original": "#999999"}
WIDTH, LEFT, TOP, SPAN, BAR, GAP = 780, 220, 62, 450, 11, 9


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{text}</text>'


def _bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 1}" fill="{colour}"/>'


def draw(comparison: Comparison, layers: Sequence[Layer]) -> None:
    """Writes `docs/performance.svg`: each rival's modelled cycles as a multiple of ours."""
    rows = []
    for layer in layers:
        if ours := comparison.ours(layer, A76):
            counts = ours, comparison.peer(layer, A76)[0], comparison.original(layer, A76)
            rows.append((describe(layer), [count / ours for count in counts if count]))
    unit = SPAN / max((max(ratios) for _, ratios in rows), default=1)

    title = "Modelled Cortex-A76 cycles, as a multiple of neonconv's (shorter is faster)"
    parts = [_text(12, 22, title, ' font-size="15" font-weight="bold"')]
    for i, (name, colour) in enumerate(SERIES.items()):
        parts += [_bar(LEFT + 130 * i, 36, 14, colour), _text(LEFT + 130 * i + 19, 45, name)]
    y = TOP
    for label, ratios in rows:
        parts.append(_text(LEFT - 8, y + BAR * len(ratios) / 2 + 3, label, ' text-anchor="end"'))
        for ratio, colour in zip(ratios, SERIES.values()):
            parts.append(_bar(LEFT, y, ratio * unit, colour))
            parts.append(_text(LEFT + ratio * unit + 4, y + 9, f"{ratio:.2f}", ' font-size="10"'))
            y += BAR
        y += GAP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        f'viewBox="0 0 {WIDTH} {y}" font-family="sans-serif" font-size="12">'
    )
    background = f'<rect width="{WIDTH}" height="{y}" fill="white"/>'
    svg = "\n".join([opening, background, *parts, "</svg>\n"])
    PAGE.with_suffix(".svg").write_text(svg, "utf-8")
