"""Usage: classifiers.py NAME SEED SECONDS FILE...

Fits a classifier and scores held-out rows, again and again until SECONDS are
spent, and prints how many it got right. A file holds little-endian doubles: the
numbers of training rows and of all rows, then each feature, then the labels.
"""

import sys
import time
import warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def build(name: str, seed: int) -> BaseEstimator:
    def scaled(classifier: BaseEstimator) -> BaseEstimator:
        return make_pipeline(StandardScaler(), classifier)

    return {
        "svc": scaled(SVC(probability=True, random_state=seed)),
        "knn": scaled(KNeighborsClassifier()),
        "dt": DecisionTreeClassifier(random_state=seed),
        "rf": RandomForestClassifier(random_state=seed),
        "gnb": GaussianNB(),
        "bnb": BernoulliNB(),
        "mlp": scaled(MLPClassifier((5, 2), solver="lbfgs", random_state=seed)),
    }[name]


def main(name: str, seed: str, seconds: str, *files: str) -> None:
    warnings.simplefilter("ignore")
    for file in files:
        numbers = np.fromfile(file, "<f8")
        learned, rows = numbers[:2].astype(int)
        columns = numbers[2:].reshape(-1, rows)
        features, attack = np.ascontiguousarray(columns[:-1].T), columns[-1] == 1
        times: list[float] = []
        print("start", time.process_time(), sep="\t", flush=True)
        while not times or sum(times) < float(seconds):
            model = build(name, int(seed) % 2**32)
            start = time.process_time()
            scores = model.fit(features[:learned], attack[:learned]).predict_proba(features[learned:])
            times.append(time.process_time() - start)
        print(np.sum((scores[:, 1] > 0.5) == attack[learned:]))
        print("seconds", sum(times) / len(times), sep="\t", flush=True)


main(*sys.argv[1:])
