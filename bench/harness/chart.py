"""Draws speed ratios as bars on a logarithmic scale, in SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

LABELS, PANEL, VALUE, TOP, ROW = 110, 260, 48, 58, 22
FASTER, SLOWER = "#2a7ab8", "#d1691f"


@dataclass(frozen=True)
class Panel:
    """The first panel of a chart has every key, and the others may lack some."""

    title: str
    ratios: dict[str, float]


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def _panel(panel: Panel, left: int, names: list[str]) -> Iterable[str]:
    low, high = math.log2(min(1, *panel.ratios.values())), math.log2(max(2, *panel.ratios.values()))
    scale = (PANEL - VALUE - 16) / (high - low)
    even = left - low * scale
    yield _text(left, TOP - 12, panel.title, ' font-weight="bold"')
    for name, ratio in panel.ratios.items():
        end, y = even + math.log2(ratio) * scale, TOP + names.index(name) * ROW
        size = f'width="{abs(end - even):.1f}" height="{ROW - 6}"'
        yield f'<rect x="{min(even, end):.1f}" y="{y}" {size} fill="{FASTER if ratio >= 1 else SLOWER}"/>'
        yield _text(max(even, end) + 5, y + 13, f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x")
    yield f'<path d="M{even:.1f} {TOP - 4}v{len(names) * ROW + 2}" stroke="#444"/>'


def draw(panels: list[Panel]) -> str:
    names = list(panels[0].ratios)
    width, height = LABELS + PANEL * len(panels), TOP + ROW * len(names) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        _text(8, 20, "How many times faster cargo-slang runs each kernel (large size, logarithmic scales)"),
        *(_text(8, TOP + row * ROW + 13, name) for row, name in enumerate(names)),
        *(part for at, panel in enumerate(panels) for part in _panel(panel, LABELS + at * PANEL, names)),
    ]
    return "\n".join([*parts, "</svg>\n"])
