"""A learner: reads a CSV of samples, and prints the edges that pyAgrum's MIIC finds."""

import sys

import pandas as pd
import pyagrum as gum

learner = gum.BNLearner(pd.read_csv(sys.argv[1], dtype=str).dropna())
learner.useMIIC()
edges = [(learner.nameFromId(cause), learner.nameFromId(effect)) for cause, effect in learner.learnDAG().arcs()]
pd.DataFrame(edges, columns=["from", "to"]).to_csv(sys.stdout, index=False)
