"""Convolution and pooling in PyTorch. Its backward operators are called directly, to leave out autograd."""

from typing import Any, Callable

from timing import ON_GPU, Arrays, Timings, installed

IMAGES, CHANNELS, SIDE = 128 if ON_GPU else 8, 64, 56


def convolution(lib: Arrays, which: str, precision: str) -> Callable[[], Any]:
    torch = lib.module
    torch.backends.cudnn.allow_tf32 = precision == "tf32"
    x, delta = (lib.randn(IMAGES, CHANNELS, SIDE, SIDE) for _ in range(2))
    w = lib.randn(CHANNELS, CHANNELS, 3, 3)
    if which == "forward":
        return lambda: torch.nn.functional.conv2d(x, w, padding=1)
    wanted = [which == "input", which == "weight", False]
    backward = torch.ops.aten.convolution_backward
    return lambda: backward(delta, x, w, None, [1, 1], [1, 1], [1, 1], False, [0, 0], 1, wanted)


def pooling(lib: Arrays, name: str) -> Callable[[], Any]:
    """The maximum's backward pass is given the indices that the forward pass saved."""
    aten, functional = lib.module.ops.aten, lib.module.nn.functional
    x, delta = lib.randn(IMAGES, CHANNELS, SIDE, SIDE), lib.randn(IMAGES, CHANNELS, SIDE // 2, SIDE // 2)
    window = [3, 3], [2, 2], [1, 1]
    _, indices = functional.max_pool2d(x, *window, return_indices=True)
    return {
        "max_pool2d": lambda: functional.max_pool2d(x, *window),
        "avg_pool2d": lambda: functional.avg_pool2d(x, *window),
        "max_pool2d_backward": lambda: aten.max_pool2d_with_indices_backward(delta, x, *window, [1, 1], False, indices),
        "avg_pool2d_backward": lambda: aten.avg_pool2d_backward(delta, x, *window, False, True, None),
    }[name]


def timings(key: str) -> Timings:
    if installed("torch"):
        lib, name = Arrays("torch"), key.removeprefix("nn_")
        work = convolution(lib, *name.split("_")[1:]) if name.startswith("conv") else pooling(lib, name)
        yield lib.name, lib.time(work, 10 if ON_GPU else 1)
