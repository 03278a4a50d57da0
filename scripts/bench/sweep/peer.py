"""The peer's side of the sweep, which main.lua starts.

usage: python3 peer.py torch|numpy DEVICE CLOCK FOLDER
For each line of FOLDER/cases.tsv, prints the case's number, the seconds for a call and the result's digest, separated
by tabs; or the number, "failed" and the error. CLOCK is a function of the module time, or "none" to time nothing.
"""

import functools
import importlib
import math
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable

import numpy as np

PEER, DEVICE, CLOCK, FOLDER = sys.argv[1:]
BATCH_SECONDS, BATCHES, SLOW_SECONDS = 0.01 if DEVICE == "cpu" else 0.002, 5, 0.03  # as in main.lua
SAMPLES, STRIDE = 200, 2654435761  # as in digest.lua

library = importlib.import_module(f"with_{PEER}")
library.start(DEVICE)
NAMES: dict[str, Any] = {}
for helpers in sorted(Path(__file__).parent.glob(f"with_{PEER}*.py")):
    NAMES |= vars(importlib.import_module(helpers.stem))


def digest(result: Any, offset: int) -> list[float]:
    values = library.flat_float64(result) + offset
    places = [i * STRIDE % len(values) for i in range(1, SAMPLES + 1)]
    return [len(values), float(values.mean()), float(abs(values).mean()), *values[places].tolist()]


def seconds_for(call: Callable[[], Any]) -> float:
    clock = getattr(time, CLOCK)

    def batch(count: int) -> float:
        library.wait()
        start = clock()
        for _ in range(count):
            call()
        library.wait()
        return max(clock() - start, 1e-6) / count

    once = min(batch(1), batch(1))
    if once > SLOW_SECONDS:
        return once
    return statistics.median(batch(math.ceil(BATCH_SECONDS / once)) for _ in range(BATCHES))


@functools.lru_cache(maxsize=1)
def inputs_of(kind: str) -> dict[str, Any]:
    paths = Path(FOLDER).glob(f"{kind} *.npy")
    return {path.stem.split()[1]: library.from_numpy(np.load(path)) for path in paths}


def assign(x: Any, key: Any, value: Any) -> Any:
    x[key] = value
    return x


def run(kind: str, sizes: str, axis: str, notes: str, code: str) -> tuple[float, str]:
    shape = tuple(map(int, sizes.split()))
    names = NAMES | inputs_of(kind)
    names.update(shape=shape, n=shape[0], d=shape[-1], axis=int(axis), state={}, assign=assign)
    if re.search(r"\bw\b", code):
        names["w"] = names["x"] * 1
    call = eval(f"lambda: {code}", names)
    result = call()
    summary = digest(result, 1 if "indices" in notes else 0)
    if "number" in notes and PEER == "torch" and hasattr(result, "item"):
        call = eval(f"lambda: ({code}).item()", names)
    return 0 if CLOCK == "none" else seconds_for(call), " ".join(map(repr, summary))


for line in Path(FOLDER, "cases.tsv").read_text().splitlines():
    number, *case = line.split("\t")
    try:
        print(number, *run(*case), sep="\t")
    except Exception as error:  # one row's failure is reported with that row, and the others still run
        print(number, "failed", repr(error), sep="\t")
