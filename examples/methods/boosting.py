"""A classifier: learns from the first CSV with scikit-learn's gradient boosting, and scores the second."""

import os
import sys

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

training, scored = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
model = HistGradientBoostingClassifier(
    max_iter=int(os.environ["CREDENCE_SETTING_ROUNDS"]),
    learning_rate=float(os.environ["CREDENCE_SETTING_RATE"]),
    random_state=int(os.environ["CREDENCE_SEED"]),
).fit(training.iloc[:, :-1], training["label"])
print("score", *model.predict_proba(scored)[:, 1], sep="\n")
