"""Checkpoints as a team would train them, straight from the libraries. They share no code with the levers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from cldd_core.stats.arrays import Floats


def _columns() -> Any:
    return make_column_transformer(
        (SimpleImputer(add_indicator=True), make_column_selector(dtype_include="number")),
        (
            OneHotEncoder(handle_unknown="ignore", min_frequency=0.01, sparse_output=False),
            make_column_selector(dtype_include="category"),
        ),
    )


def line() -> Any:
    return make_pipeline(_columns(), StandardScaler(), LogisticRegression(alpha=1 / 0.03, max_iter=500))


def trees() -> Any:
    return LGBMClassifier(
        n_estimators=60, max_depth=3, learning_rate=0.08, reg_lambda=10, n_jobs=1, verbose=-1
    )


def deep_trees() -> Any:
    return LGBMClassifier(n_estimators=40, subsample=0.8, subsample_freq=1, n_jobs=1, verbose=-1)


def forest() -> Any:
    return make_pipeline(_columns(), RandomForestClassifier(20, min_samples_leaf=20))


def calibrated_trees() -> Any:
    return CalibratedClassifierCV(trees(), method="isotonic", cv=3)


@dataclass(frozen=True)
class Team:
    """Its training rows have the columns, `funded`, `bad` and `score`. The frame has all but `bad`."""

    training: pd.DataFrame
    frame: pd.DataFrame
    columns: list[str]
    rng: np.random.Generator

    def _fit(self, make: Callable[[], Any], rows: pd.DataFrame) -> Callable[[pd.DataFrame], Floats]:
        model = make()
        seeds = [name for name in model.get_params() if name.endswith("random_state")]
        model.set_params(**dict.fromkeys(seeds, int(self.rng.integers(2**31)))).fit(
            rows[self.columns], rows["bad"]
        )
        return lambda new: model.predict_proba(new[self.columns])[:, 1]

    @property
    def loans(self) -> pd.DataFrame:
        return self.training[self.training["funded"]]

    def naive(self, make: Callable[[], Any]) -> Floats:
        return self._fit(make, self.loans)(self.frame)

    def as_documented(self, make: Callable[[], Any]) -> Floats:
        """On columns prepared as the manual says of the `logistic` learner, over declines too."""
        known = self.training[self.columns]

        def prepared(rows: pd.DataFrame) -> pd.DataFrame:
            return pd.get_dummies(rows[self.columns], dummy_na=True, dtype=float)

        text = prepared(known).columns.difference(known.columns)
        usual = prepared(known).drop(columns=[name for name in text if prepared(known)[name].mean() < 0.01])

        def scaled(rows: pd.DataFrame) -> Floats:
            values = (prepared(rows)[usual.columns] - usual.mean()) / usual.std().replace(0, 1)
            return np.c_[values.fillna(0), values.loc[:, usual.isna().any()].isna()]

        model = make()[-1].fit(scaled(self.loans), self.loans["bad"])
        return model.predict_proba(scaled(self.frame))[:, 1]

    def parcelling(self, make: Callable[[], Any], multiple: float = 2) -> Floats:
        table = self.training.assign(
            band=pd.qcut(self._fit(make, self.loans)(self.training), 10, False, duplicates="drop")
        )
        rates = (
            table[table["funded"]]
            .groupby("band")["bad"]
            .mean()
            .reindex(range(10))
            .interpolate(limit_direction="both")
        )
        half = table[~table["funded"]].sample(frac=0.5, random_state=self.rng)
        inferred = half.assign(bad=self.rng.random(len(half)) < multiple * rates[half["band"]].to_numpy())
        return self._fit(make, pd.concat([self.loans, inferred]))(self.frame)

    def with_the_score(self, make: Callable[[], Any]) -> Floats:
        def terms(pds: Floats, rows: pd.DataFrame) -> Floats:
            score = (rows["score"] - self.training["score"].mean()) / self.training["score"].std()
            return np.column_stack([logit(np.clip(pds, 1e-3, 1 - 1e-3)), score])

        loans = self.loans.sample(frac=1, random_state=self.rng)
        held_out = cross_val_predict(make(), loans[self.columns], loans["bad"], cv=3, method="predict_proba")
        stack = LogisticRegression().fit(terms(held_out[:, 1], loans), loans["bad"])
        return stack.predict_proba(terms(self.naive(make), self.frame))[:, 1]
