"""The generated tables, made from the committed figures alone. A cell without a figure stays empty."""

import statistics
from collections.abc import Sequence
from itertools import product

from . import engines, layers, machines, markdown, models
from .engines import Peer
from .figures import Figures
from .machines import BOARDS, COUNTED
from .markdown import table, thousands
from .models import Case, Entry

BOARD_TITLES = {
    "pi3": "Pi 3 (A53)",
    "rk3568": "RK3568 (A55)",
    "pi4": "Pi 4 (A72)",
    "pi5": "Pi 5 (A76)",
    "o6": "Orion O6 (A720)",
}
MODEL_TITLES = {
    "mobilenet_v2": "MobileNetV2",
    "resnet18": "ResNet-18",
    "yolov8n": "YOLOv8n",
    "text_detector": "PP-OCRv4 detector",
}
MODEL_TABLES = ["peers", "zoo"]
# Smaller models have too little work for four cores, so only the Pi 5 runs them.
LARGE_GMAC = 0.1
ZOO_BOARDS = ["pi5", "rk3568"]

Cycles = dict[Case, int]


def _title(case: Case) -> str:
    return MODEL_TITLES[case.model.removesuffix("_int8")]


def _order(case: Case) -> tuple[int, int, str, int, str]:
    board = list(BOARD_TITLES).index(case.board.partition("+")[0])
    model = list(MODEL_TITLES.values()).index(_title(case))
    return model, ["f32", "f16", "int8"].index(case.type), case.threads, board, case.board


def _zoo_case(entry: Entry, board: str, threads: str) -> Case:
    return Case(entry.name, entry.type, board, threads)


def cases(name: str | None) -> list[Case]:
    """What one of MODEL_TABLES needs, or all do. The README's come first, and none comes twice."""
    zoo = [
        _zoo_case(entry, board, threads)
        for board, entry, threads in product(ZOO_BOARDS, models.zoo(), "14")
        if board == "pi5" or entry.gmac > LARGE_GMAC
    ]
    needs = {"peers": sorted(engines.best(), key=_order), "zoo": zoo}
    return list(dict.fromkeys(case for key in needs if name in (key, None) for case in needs[key]))


def _ms(board: str, cycles: int | None, digits: int = 1) -> str:
    return f"{machines.board(board).milliseconds(cycles):.{digits}f}" if cycles else ""


def _ratio(above: int | None, below: int | None) -> float | None:
    return above / below if above and below else None


def _two(ratio: float | None) -> str:
    return f"{ratio:.2f}" if ratio else ""


def _mean(ratios: Sequence[float | None]) -> str:
    """The geometric mean, once every ratio is known."""
    known = [ratio for ratio in ratios if ratio]
    return _two(statistics.geometric_mean(known)) if len(known) == len(ratios) else ""


def _readme(ours: Cycles, peers: dict[Case, Peer]) -> str:
    def cell(case: Case) -> str:
        if case not in peers or case not in ours:
            return ""
        own, peer = _ms(case.board, ours[case]), f"{peers[case].title} {_ms(case.board, peers[case].cycles)}"
        return f"**{own}** / {peer}" if ours[case] < peers[case].cycles else f"{own} / **{peer}**"

    rows = []
    for case in dict.fromkeys(case._replace(board="") for case in sorted(peers, key=_order)):
        cells = [cell(case._replace(board=board.name)) for board in BOARDS]
        rows.append([f"{_title(case)} {case.type}", case.threads, *cells])
    return table(["Simulated ms", "Threads", *BOARD_TITLES.values()], rows)


def _peers(ours: Cycles, peers: dict[Case, Peer]) -> str:
    rows = []
    for case in sorted(peers, key=_order):
        own, peer = ours.get(case), peers[case]
        times = _ms(case.board, own), _ms(case.board, peer.cycles), _two(_ratio(own, peer.cycles))
        rows.append([_title(case), case.type, f"`{case.board}`", peer.title, case.threads, *times])
    return table(["Model", "Type", "Board", "Best peer", "Threads", "Our ms", "Its ms", "Ratio"], rows, 4)


def _speed_up(ours: Cycles, entry: Entry, board: str) -> float | None:
    return _ratio(*(ours.get(_zoo_case(entry, board, threads)) for threads in "14"))


def _zoo(ours: Cycles) -> tuple[str, str]:
    """The table, and its summary."""
    zoo, onnxruntime, rows, ratios = models.zoo(), Figures("onnxruntime"), [], []
    for entry in zoo:
        peer = onnxruntime.get(entry.name, "pi5")
        ratios.append(_ratio(ours.get(_zoo_case(entry, "pi5", "1")), peer))
        rows.append([f"`{entry.name}`", f"{entry.gmac:.3f}", _ms("pi5", peer, 2), _two(ratios[-1])])
        for board in ZOO_BOARDS:
            rows[-1] += [_ms(board, ours.get(_zoo_case(entry, board, threads)), 2) for threads in "14"]
            rows[-1].append(_two(_speed_up(ours, entry, board)))
    header = ["Model", "GMAC", "onnxruntime, Pi 5", "Ours over it", "Pi 5", "4 threads", "Speed-up"]
    header += ["RK3568", "4 threads", "Speed-up"]

    large = [entry for entry in zoo if entry.gmac > LARGE_GMAC]
    series = {f"Our time over onnxruntime's, one thread of a Pi 5, all {len(zoo)} models": ratios}
    for board in ZOO_BOARDS:
        title = f"Speed-up on four threads, {BOARD_TITLES[board]}, the {len(large)} above {LARGE_GMAC} GMAC"
        series[title] = [_speed_up(ours, entry, board) for entry in large]
    speed_ups = [_mean([_speed_up(ours, entry, board) for entry in large]) for board in ZOO_BOARDS]
    means = [cell for mean in speed_ups for cell in ("", "", mean)]
    rows.append([f"Geometric mean; speed-ups above {LARGE_GMAC} GMAC", "", "", _mean(ratios), *means])
    return table(header, rows), _summary(series)


def _summary(series: dict[str, list[float | None]]) -> str:
    rows = []
    for title, ratios in series.items():
        mean, known = _mean(ratios), [ratio for ratio in ratios if ratio]
        rows.append([title, mean, *([_two(min(known)), _two(max(known))] if mean else ["", ""])])
    return table(["Simulated", "Geometric mean", "Least", "Most"], rows)


def _standings(ours: Cycles, peers: dict[Case, Peer]) -> str:
    rows = []
    for threads in "14":
        chosen = [case for case in peers if case.threads == threads and "+" not in case.board]
        ratios = [ours[case] / peers[case].cycles for case in chosen if case in ours]
        figures = [_mean(ratios), _two(min(ratios)), _two(max(ratios))] if ratios else [""] * 3
        rows.append([threads, f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)}", *figures])
    return table(["Threads", "Cases that we lead", "Our time over the best peer's", "Least", "Most"], rows)


def _ports() -> str:
    ours, originals, header = Figures("neonconv"), Figures("originals"), ["Original", "Algorithm"]
    for machine in COUNTED:
        header += [machine.name, "original", "ratio"]
    rows = []
    for name, problem in layers.written("ports/").items():
        # The runner adds only the seed to these.
        [line] = [line for line in ours.rows if line.startswith(f"{problem} seed=")]
        rows.append([name.partition("/")[2], problem.split()[0].partition(":")[2]])
        for machine in COUNTED:
            count, other = ours.rows[line][machine.name], originals.rows[name][machine.name]
            rows[-1] += [thousands(count), thousands(other), _two(count / other)]
    return table(header, rows, labels=2)


def publish() -> None:
    ours, peers = models.committed(), engines.best()
    zoo, summary = _zoo(ours)
    markdown.publish("speed", _readme(ours, peers), markdown.README)
    markdown.publish("standings", _standings(ours, peers), markdown.PERFORMANCE)
    markdown.publish("summary", summary, markdown.PERFORMANCE)
    markdown.publish("peers", _peers(ours, peers))
    markdown.publish("zoo", zoo)
    markdown.publish("ports", _ports())
