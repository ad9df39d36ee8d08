"""Usage: fusion_grid.py CLASSIFIER SEED FILE

Runs the fusion paper's pipeline on the scenarios in a JSON file, and prints the
F1 of each split, architecture and rule.
"""

import json
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

WINDOW = 15 * 10**9
EPSILON = 0.1
TIE = 1e-12
ARCHITECTURES = {"fl": [("cyber", "physical")], "fld": [("cyber",), ("physical",)]}


@dataclass
class Recording:
    times: np.ndarray
    attack: np.ndarray
    features: np.ndarray


@dataclass
class Scenario:
    attacks: list[tuple[int, int]]
    sensors: dict[str, Recording]


def estimator(name: str, seed: int) -> BaseEstimator:
    return {
        "svc": make_pipeline(StandardScaler(), SVC(probability=True, random_state=seed)),
        "knn": make_pipeline(StandardScaler(), KNeighborsClassifier()),
        "dt": DecisionTreeClassifier(random_state=seed),
        "rf": RandomForestClassifier(random_state=seed),
        "gnb": GaussianNB(),
        "bnb": BernoulliNB(),
        "mlp": make_pipeline(StandardScaler(), MLPClassifier((5, 2), solver="lbfgs", random_state=seed)),
    }[name]


def during(attacks: list[tuple[int, int]], times: np.ndarray) -> np.ndarray:
    return np.any([(start <= times) & (times <= end) for start, end in attacks], axis=0)


def read(file: str) -> tuple[list[Scenario], np.ndarray]:
    """Returns the scenarios, all with the same columns, and each column's domain."""
    saved = json.loads(Path(file).read_text())
    domains = {f["Name"]: f["Domain"] for s in saved for sensor in s["Sensors"] for f in sensor["Features"]}
    scenarios = []
    for s in saved:
        scenario = Scenario([(a["Start"], a["End"]) for a in s["Attacks"]], {})
        for sensor in s["Sensors"]:
            times = np.array(sensor["Times"])
            values = {f["Name"]: f["Values"] for f in sensor["Features"]}
            features = np.column_stack([values.get(name, np.zeros(len(times))) for name in domains])
            scenario.sensors[sensor["Location"]] = Recording(times, during(scenario.attacks, times), features)
        scenarios.append(scenario)
    return scenarios, np.array(list(domains.values()))


def predict(model: BaseEstimator, features: np.ndarray, attack: np.ndarray, scored: np.ndarray) -> np.ndarray:
    if attack.all() or not attack.any():
        return np.full(len(scored), float(attack[0]))
    return clone(model).fit(features, attack).predict_proba(scored)[:, 1]


def score(model: BaseEstimator, own: Recording, others: list[Recording], columns: np.ndarray, split: str, seed: int) -> np.ndarray:
    features = own.features[:, columns]
    if split == "scenario":
        learned = np.vstack([r.features[:, columns] for r in others])
        return predict(model, learned, np.concatenate([r.attack for r in others]), features)
    scores = np.empty(len(features))
    for fit, scored in KFold(3, shuffle=True, random_state=seed).split(features):
        scores[scored] = predict(model, features[fit], own.attack[fit], features[scored])
    return scores


def window_means(sources: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the windows' midpoints, and each source's mean scores: NaN where it is silent."""
    numbers = np.unique(np.concatenate([times // WINDOW for times, _ in sources]))
    means = []
    for times, scores in sources:
        window = np.searchsorted(numbers, times // WINDOW)
        means.append(np.bincount(window, scores, len(numbers)) / np.bincount(window, minlength=len(numbers)))
    return numbers * WINDOW + WINDOW // 2, np.array(means)


def pignistic(means: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each rule's pignistic probability of an attack, in closed form for two hypotheses."""
    masses = np.array([means, 1 - means]) * (1 - EPSILON)
    attack, normal = np.nanprod(masses, axis=1)
    yield "disjunctive", (1 + attack - normal) / 2
    # The other two rules differ in how they join the weights of the canonical decomposition.
    for rule, join in ("dempster", np.nanprod), ("cautious", np.nanmin):
        attack, normal = 1 / join(EPSILON / (masses + EPSILON), axis=1) - 1
        yield rule, (attack + 0.5) / (attack + normal + 1)


def grid(model: BaseEstimator, scenarios: list[Scenario], domains: np.ndarray, seed: int) -> Iterator[tuple[str, str, str, float]]:
    for split in "scenario", "shuffle":
        for architecture, parts in ARCHITECTURES.items():
            labels = []
            alarms: dict[str, list[np.ndarray]] = {"dempster": [], "disjunctive": [], "cautious": []}
            for scenario in scenarios:
                sources = []
                for location, own in scenario.sensors.items():
                    others = [s.sensors[location] for s in scenarios if s is not scenario and location in s.sensors]
                    sources += [(own.times, score(model, own, others, np.isin(domains, part), split, seed)) for part in parts]
                midpoints, means = window_means(sources)
                labels.append(during(scenario.attacks, midpoints))
                for rule, probability in pignistic(means):
                    alarms[rule].append(probability > 0.5 + TIE)
            truth = np.concatenate(labels)
            for rule, by_scenario in alarms.items():
                alarm = np.concatenate(by_scenario)
                yield split, architecture, rule, 2 * (alarm & truth).sum() / (alarm.sum() + truth.sum())


def main(classifier: str, seed: str, file: str) -> None:
    warnings.simplefilter("ignore")  # Of networks that stop at 200 iterations, and of silent windows.
    scenarios, domains = read(file)
    model = estimator(classifier, int(seed))
    start = time.process_time()
    print("start", start, sep="\t", flush=True)
    for result in grid(model, scenarios, domains, int(seed)):
        print(*result, sep="\t")
    print("seconds", time.process_time() - start, sep="\t", flush=True)


main(*sys.argv[1:])
