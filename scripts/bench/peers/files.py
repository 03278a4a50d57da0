"""numpy.loadtxt on the tables of files.lua: once, in a process of its own."""

import functools
import io
import math
import subprocess
import sys
import tempfile

from timing import Timings, installed

BYTES, BLOCK_ROWS, COLUMNS = 1e9, 50000, 20

LOAD = r"""
import re, sys, time, numpy
start = time.perf_counter()
x = numpy.loadtxt(sys.argv[1], delimiter=",")
seconds = time.perf_counter() - start
kibibytes = int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
print(seconds, 100 * kibibytes * 1024 / x.nbytes)
"""


@functools.cache
def load_table(form: str) -> list[float]:
    """The seconds, and the peak memory as a percentage of the array's."""
    import numpy

    text = io.BytesIO()
    numpy.savetxt(text, numpy.random.default_rng(1).standard_normal((BLOCK_ROWS, COLUMNS)), form, ",")
    block = text.getvalue()
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        file.writelines([block] * math.ceil(BYTES / len(block)))
        file.flush()
        return [float(word) for word in subprocess.check_output([sys.executable, "-c", LOAD, file.name]).split()]


def timings(key: str) -> Timings:
    if installed("numpy"):
        seconds, percent = load_table("%.18e" if key == "csv_long" else "%.6f")
        yield "numpy", percent if key == "csv_memory" else seconds
