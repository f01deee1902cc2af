"""ncnn with its defaults, and with pools that keep their memory, as in its own benchmark."""

from pathlib import Path

import numpy as np
from ncnn import ncnn

from driver import Driver


def load(models: Path, element: str, threads: int, image: np.ndarray, options: list[str]) -> Driver:
    net, pools = ncnn.Net(), (ncnn.UnlockedPoolAllocator(), ncnn.PoolAllocator())
    for pool in pools:
        pool.set_size_compare_ratio(0.0)
    opt = net.opt
    opt.num_threads = threads
    opt.blob_allocator, opt.workspace_allocator = pools
    opt.use_fp16_packed = opt.use_fp16_storage = opt.use_fp16_arithmetic = element != "f32"
    stem = "int8" if element == "int8" else "f32"
    if net.load_param(f"{models}/{stem}.param") or net.load_model(f"{models}/{stem}.bin"):
        raise SystemExit("ncnn cannot load the model")
    held = {"input": ncnn.Mat(image[0]).clone(), "pools": pools}

    def call() -> None:
        held.pop("output", None)
        with net.create_extractor() as extractor:
            extractor.input("in0", held["input"])
            _, held["output"] = extractor.extract("out0")

    return call, lambda: np.array(held["output"])
