"""From a data frame to a comparison's URL.

    CREDENCE_TOKEN=... python examples/notebook.py http://127.0.0.1:8080

It needs pandas, and credence on the PATH.
"""
import io
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SERVER = sys.argv[1].rstrip("/")


def run(frame, **spec):
    """Runs a fusion of a labelled frame on the server, and returns its ID and its trials."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "plant.csv"), index=False)
        Path(folder, "spec.json").write_text(json.dumps({"kind": "fusion", "dataset": str(Path(folder, "plant.csv")), **spec}))
        done = subprocess.run(["credence", "run", Path(folder, "spec.json"), "--server", SERVER], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(done.stderr)
    return re.search(r"The run is at \S+/(\S+)", done.stderr)[1], pd.read_csv(io.StringIO(done.stdout))


# Invented data: an hour on each of six days, with an attack that makes the voltage swing. Put yours here.
random = np.random.default_rng(1)
frame = pd.concat(pd.DataFrame({"time": pd.date_range(f"2024-03-0{day}", periods=720, freq="5s", tz="UTC"), "scenario": f"day {day}"})
                  for day in range(1, 7))
frame["attack"] = frame.time.dt.minute.between(20, 34).astype(int)
frame["volts"] = random.normal(230, 1 + 2 * frame.attack)
frame["packets"] = random.poisson(20 + 3 * frame.attack)

ids = []
for classifier in ["dt", "gnb"]:
    run_id, trials = run(frame, name=classifier, classifiers=classifier, label_column="attack")
    print(classifier, "has a mean F1 of", round(trials[trials.method == "fusion"].f1.mean(), 3))
    ids.append(run_id)
print(f"{SERVER}/compare?run={ids[0]}&run={ids[1]}")
