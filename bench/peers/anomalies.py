"""Usage: anomalies.py SEED SECONDS FILE

Fits an isolation forest, and then a PCA, on normal rows and scores the others,
again and again until SECONDS are spent. Prints each one's scores, which are
higher where a row is odder. The file is as for classifiers.py.
"""

import sys
import time

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.preprocessing import StandardScaler


def forest(normal: np.ndarray, new: np.ndarray, seed: int) -> np.ndarray:
    return -IsolationForest(random_state=seed).fit(normal).score_samples(new)


def pca(normal: np.ndarray, new: np.ndarray, _seed: int) -> np.ndarray:
    scaler = StandardScaler().fit(normal)
    model, scaled = PCA(0.99).fit(scaler.transform(normal)), scaler.transform(new)
    return np.sum((scaled - model.inverse_transform(model.transform(scaled))) ** 2, axis=1)


def main(seed: str, seconds: str, file: str) -> None:
    numbers = np.fromfile(file, "<f8")
    learned, rows = numbers[:2].astype(int)
    features = np.ascontiguousarray(numbers[2:].reshape(-1, rows)[:-1].T)
    for method in forest, pca:
        times: list[float] = []
        print("start", time.process_time(), sep="\t", flush=True)
        while not times or sum(times) < float(seconds):
            start = time.process_time()
            scores = method(features[:learned], features[learned:], int(seed) % 2**32)
            times.append(time.process_time() - start)
        print(*scores, sep="\t")
        print("seconds", sum(times) / len(times), sep="\t", flush=True)


main(*sys.argv[1:])
