"""Markdown tables that also read well in a terminal, and their places in the manual."""

from collections.abc import Sequence
from pathlib import Path

from .system import BENCHES, ROOT, Failure

RESULTS = BENCHES / "results.md"
PERFORMANCE = ROOT / "docs" / "performance.md"
README = ROOT / "README.md"

Row = Sequence[str]


def table(header: Row, rows: Sequence[Row], labels: int = 1) -> str:
    """A table whose first `labels` columns are aligned left, and the rest right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < labels else ":") for i, width in enumerate(widths)]

    def line(row: Row) -> str:
        cells = (
            cell.ljust(width) if i < labels else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths))
        )
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, [header, rule, *rows]))


def thousands(count: float) -> str:
    return f"{count / 1000:.{0 if count >= 99_950 else 1}f}"


def publish(name: str, text: str, page: Path = RESULTS) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- end -->` in a page."""
    start, end = f"<!-- {name} -->\n", "<!-- end -->"
    before, _, rest = page.read_text("utf-8").partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise Failure(f"{page} lacks {start.strip()} or its {end}")
    page.write_text(f"{before}{start}{text}\n{end}{after}", "utf-8")
