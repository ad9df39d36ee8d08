"""Usage: inference.py SECONDS FILE [NODE=STATE]...

Prints every node's posterior in a BIF or XMLBIF file, where STATE is a state's
place. Inference is repeated from scratch until SECONDS are spent. Out of
memory, it prints only the time.
"""

import sys
import time

import pyagrum as gum


def main(seconds: str, file: str, *observed: str) -> None:
    gum.setNumberOfThreads(1)
    network = gum.loadBN(file)
    evidence = {node: int(state) for node, state in (text.split("=") for text in observed)}
    nodes = list(network.nodes())
    start, calls = time.process_time(), 0
    print("start", start, sep="\t", flush=True)
    while calls == 0 or time.process_time() - start < float(seconds):
        engine = gum.LazyPropagation(network)
        engine.setNumberOfThreads(1)
        engine.setEvidence(evidence)
        try:
            engine.makeInference()
            posteriors = [engine.posterior(node) for node in nodes]
        except Exception as error:  # pyAgrum has no type for a failed allocation.
            if not isinstance(error, MemoryError) and "bad_alloc" not in str(error):
                raise
            print("seconds", time.process_time() - start, sep="\t", flush=True)
            return
        calls += 1
    spent = time.process_time() - start
    for node, posterior in zip(nodes, posteriors):
        print("node", network.variable(node).name(), *posterior.tolist(), sep="\t")
    print("seconds", spent / calls, sep="\t", flush=True)


main(*sys.argv[1:])
