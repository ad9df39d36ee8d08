"""Usage: agrum.py METHOD SEED SECONDS FILE...

Learns a graph from each file, again and again until SECONDS are spent.
K2 takes its order from FILE.order.
"""

import sys
import time
from pathlib import Path

import pyagrum as gum

MAX_PARENTS = 8  # Credence's default limit in K2.


def prepare(method: str, file: str) -> gum.BNLearner:
    """Reads the file into a new learner, so that no score is cached."""
    learner = gum.BNLearner(file)
    learner.setNumberOfThreads(1)
    if method == "k2":
        learner.useK2([learner.idFromName(name) for name in Path(file + ".order").read_text().split()])
        learner.setMaxIndegree(MAX_PARENTS)
    else:
        learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()
    return learner


def main(method: str, seed: str, seconds: str, *files: str) -> None:
    gum.initRandom(int(seed))
    gum.setNumberOfThreads(1)
    for file in files:
        times: list[float] = []
        while not times or sum(times) < float(seconds):
            learner = prepare(method, file)
            start = time.process_time()
            if not times:
                print("start", start, sep="\t", flush=True)
            graph = learner.learnDAG()
            times.append(time.process_time() - start)
        for tail, head in graph.arcs():
            print(learner.nameFromId(tail), learner.nameFromId(head), sep="\t")
        print("seconds", sum(times) / len(times), sep="\t", flush=True)


main(*sys.argv[1:])
