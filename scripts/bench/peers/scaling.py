"""The bound on streaming: as many bytes, from pinned memory to the GPU."""

from timing import DEVICE, ON_GPU, Arrays, Timings, installed


def timings(key: str) -> Timings:
    if ON_GPU and installed("torch"):
        lib, count = Arrays("torch"), 1 << 26
        pinned, there = lib.module.ones(count).pin_memory(), lib.module.empty(count, device=DEVICE)
        seconds = lib.time(lambda: there.copy_(pinned, non_blocking=True))
        yield "a pinned copy", seconds * int(key.split("_")[2]) * 128 / count
