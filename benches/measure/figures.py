"""The committed figures in `benches/figures`: a row for each subject, and a column for each machine."""

from collections import defaultdict

from .system import BENCHES, rows, write_rows


class Figures:
    def __init__(self, name: str) -> None:
        self._path = BENCHES / "figures" / f"{name}.tsv"
        (self._corner, *self.columns), *body = rows(self._path)
        self.rows: dict[str, dict[str, int]] = defaultdict(dict)
        for key, *cells in body:
            self.rows[key] = {name: int(cell) for name, cell in zip(self.columns, cells) if cell}

    def get(self, key: str | None, column: str) -> int | None:
        return self.rows.get(key or "", {}).get(column)

    def save(self) -> None:
        lines = [[self._corner, *self.columns]]
        for key, cells in sorted(self.rows.items()):
            lines.append([key, *(str(cells.get(column, "")) for column in self.columns)])
        write_rows(self._path, lines)
