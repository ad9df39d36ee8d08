"""Usage: timed_logs.py FOLDER SEED SEEDS SETTINGS

Writes logs with ../shared/tools/timedcases.py, whose settings the JSON object
SETTINGS overrides: six for each of SEEDS seeds, or just one if SEEDS is 0.
Prints their paths without the ending.
"""

import json
import random
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True  # The shared folder is only read.
sys.path.insert(0, str(Path("..", "shared", "tools")))

import timedcases  # noqa: E402


def main(folder: str, seed: str, seeds: str, changes: str) -> None:
    settings = timedcases.PLAIN | json.loads(changes)
    start = time.process_time()
    print("start", start, sep="\t")
    if int(seeds) == 0:
        stem = Path(folder, "log")
        timedcases.write_case(stem, random.Random(seed), max(timedcases.PARENT_LIMITS), **settings)
        print(stem)
    for number in range(int(seeds)):
        print(*timedcases.write_suite(Path(folder, str(number)), f"{seed}.{number}", changes, {changes: settings}), sep="\n")
    print("seconds", time.process_time() - start, sep="\t")


main(*sys.argv[1:])
