"""Usage: selection.py PROBLEM SCENARIOS

Selects features with pymoo's NSGA-II on the training scenarios. Prints the
hypervolume of Credence's last front, then that of pymoo's.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import ElementwiseProblem
from pymoo.indicators.hv import HV
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from sklearn.tree import DecisionTreeClassifier

FOLDS = 3
JUDGING_SEEDS = range(1, 6)  # The search's trees have the seed 0.


def during(spans: np.ndarray, times: np.ndarray) -> np.ndarray:
    return ((spans[:, :1] <= times) & (times <= spans[:, 1:])).any(axis=0)


def read(scenarios: list[dict], features: list[str], length: int) -> tuple[list[list[tuple]], np.ndarray]:
    """Returns each location's recordings, and each window's label."""
    recordings, labels = {}, []
    for number, scenario in enumerate(scenarios):
        spans = np.array([(span["Start"], span["End"]) for span in scenario["Attacks"]], dtype=np.int64).reshape(-1, 2)
        windows = np.unique(np.concatenate([sensor["Times"] for sensor in scenario["Sensors"]]) // length)
        for sensor in scenario["Sensors"]:
            times, columns = np.array(sensor["Times"]), {f["Name"]: f["Values"] for f in sensor["Features"]}
            values = np.array([columns.get(name, np.zeros(len(times))) for name in features], dtype=np.float32).T
            window = len(labels) + np.searchsorted(windows, times // length)
            recordings.setdefault(sensor["Location"], []).append((values, during(spans, times), window, np.full(len(times), number)))
        labels.extend(during(spans, windows * length + length // 2))
    return list(recordings.values()), np.array(labels)


class Source:
    """One location's training rows, cut into folds once."""

    def __init__(self, recordings: list[tuple], windows: int) -> None:
        values, attack, window, scenario = (np.concatenate(part) for part in zip(*recordings))
        held_out = [scenario % FOLDS == fold for fold in range(FOLDS)]
        self.folds = [(values[~held], attack[~held], values[held], window[held]) for held in held_out]
        self.counts = np.bincount(window, minlength=windows)

    def means(self, chosen: np.ndarray, seed: int) -> np.ndarray:
        """Returns the mean out-of-fold score of each window."""
        sums = np.zeros(len(self.counts))
        for learned, attack, scored, window in self.folds:
            tree = DecisionTreeClassifier(random_state=seed).fit(learned[:, chosen], attack)
            sums += np.bincount(window, tree.predict_proba(scored[:, chosen])[:, 1], len(sums))
        return sums / np.maximum(self.counts, 1)


class Selection(ElementwiseProblem):
    """The four errors of Dempster's rule on non-dogmatic masses."""

    def __init__(self, scenarios: list[dict], features: list[str], fuse: dict) -> None:
        super().__init__(n_var=len(features), n_obj=4, xl=0, xu=1, vtype=bool)
        locations, self.attack = read(scenarios, features, fuse["window"])
        self.sources = [Source(recordings, len(self.attack)) for recordings in locations]
        self.epsilon = fuse["epsilon"]

    def errors(self, chosen: np.ndarray, seed: int) -> np.ndarray:
        """Returns the mean errors of belief, plausibility, pignistic probability and GBT."""
        commonality = np.ones((3, len(self.attack)))
        for source in self.sources if chosen.any() else []:
            mean = source.means(chosen, seed)
            own = np.array([mean, 1 - mean, 0 * mean]) * (1 - self.epsilon) + self.epsilon
            commonality *= np.where(source.counts > 0, own, 1)
        attack, normal, either = commonality / (commonality[0] + commonality[1] - commonality[2])
        gbt = attack * (1 - normal / 2) / (1 - (1 - attack) * (1 - normal))
        return np.abs(np.array([attack - either, attack, attack - either / 2, gbt]) - self.attack).mean(axis=1)

    def _evaluate(self, x: np.ndarray, out: dict, *_args: object, **_kwargs: object) -> None:
        out["F"] = self.errors(x.astype(bool), 0)

    def hypervolume(self, front: np.ndarray) -> float:
        """Judges a front with trees that neither search has seen."""
        errors = [np.mean([self.errors(chosen, seed) for seed in JUDGING_SEEDS], axis=0) for chosen in front]
        return HV(ref_point=np.ones(4))(np.array(errors))


def main() -> None:
    spec, scenarios = (json.loads(Path(file).read_text()) for file in sys.argv[1:])
    settings, features = spec["settings"], spec["ours"]["features"]
    problem = Selection(scenarios, features, settings["fuse"])
    algorithm = NSGA2(
        pop_size=settings["population"],
        sampling=BinaryRandomSampling(),
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(),
        eliminate_duplicates=True,
    )
    start = time.process_time()
    print("start", start, sep="\t", flush=True)
    result = minimize(problem, algorithm, ("n_gen", settings["generations"]), seed=spec["seed"])
    print("seconds", time.process_time() - start, sep="\t")
    ours = np.array([np.isin(features, names) for names in spec["ours"]["last_front"]])
    for side, front in ("credence", ours), ("pymoo", np.atleast_2d(result.X).astype(bool)):
        print(side, problem.hypervolume(front), sep="\t")


main()
