"""Times the installed peers on the workloads of main.lua, by the same method.

usage: python3 peers DEVICE GROUP:KEY...
Prints a line of key, peer and median seconds, separated by tabs, for each pair that can run.
A group is a module here with a function timings(key).
"""

import importlib
import sys

from timing import installed

for group, key in (argument.split(":") for argument in sys.argv[2:]):
    if installed(group):
        for peer, seconds in importlib.import_module(group).timings(key):
            print(key, peer, seconds, sep="\t", flush=True)
