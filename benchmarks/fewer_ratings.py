"""How close scores from a few real ratings come to the mean of very many.

python benchmarks/fewer_ratings.py DATA [--replays 400] [--prior LABELS]

Each replay draws real raters from sutherland2020 or london, who each see about 25 faces. The truth
is the mean of all raters. With --prior, a predictor's labels.csv for faces of OMI that it was not
trained on, it replays OMI instead, and the truth is the mean of the ratings that were not drawn.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_ratings import even_design

from analysis.labels import read_prior
from analysis.scores import face_scores

SEEN = 25


def panels(data: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Raters by faces."""
    long = pd.read_csv(data / "sutherland2020" / "ratings_long.csv.gz")
    for trait, rows in long[long["block"] == 1].groupby("trait"):
        yield (
            trait,
            rows.pivot(index="rater_id", columns="face_id", values="rating").to_numpy(float),
        )
    london = pd.read_csv(data / "london" / "ratings_wide.csv").filter(like="X")
    yield "london, 100 faces", london.to_numpy(float)[:, :100]


def scored(panel: np.ndarray, face: np.ndarray, people: np.ndarray) -> pd.DataFrame:
    ratings = pd.DataFrame({"stimulus": face, "rater": people, "rating": panel[people, face]})
    return face_scores(ratings).faces.rename(index=int).sort_index()


def replay(panel: np.ndarray, random: np.random.Generator) -> dict[str, float]:
    faces, truth, people = panel.shape[1], panel.mean(axis=0), random.permutation(len(panel))
    face, rater = even_design(random, faces, 10, SEEN)
    who = people[rater]

    def closeness(values: np.ndarray | pd.Series) -> float:
        return np.corrcoef(values, truth)[0, 1]

    def means(face: np.ndarray, who: np.ndarray) -> pd.Series:
        given = pd.Series(panel[who, face]).groupby(face).mean()
        return given.reindex(range(faces), fill_value=given.mean())

    subsets = np.concatenate([random.permutation(faces)[:SEEN] for _ in np.unique(rater)])
    found = {
        "mean 10, random": closeness(means(subsets, who)),
        "mean 10": closeness(means(face, who)),
        "mean 7": closeness(means(face[: 7 * faces], who[: 7 * faces])),
    }
    for k in (5, 6, 8, 7):
        scores = scored(panel, face[: k * faces], who[: k * faces])
        found[f"score {k}"] = closeness(scores["score"])
    found["7: truth within 1.96 SE"] = np.mean(
        abs(scores["score"] - truth) < 1.96 * scores["score_se"]
    )
    # After four even rounds, each rater gets the faces whose scores are least certain.
    sent = face[: 4 * faces]
    while len(sent) < 7 * faces:
        doubt = scored(panel, sent, who[: len(sent)])["score_se"]
        sent = np.r_[sent, doubt.nlargest(SEEN).index]
    found["score 7, adaptive"] = closeness(scored(panel, sent, who[: len(sent)])["score"])
    return found


def replay_omi(data: Path, prior_path: Path, replays: int) -> pd.DataFrame:
    ratings = pd.read_csv(data / "omi" / "attribute_ratings.csv.gz", dtype={"stimulus": str})
    ratings = ratings[ratings["rating_type"] != "repeat"].rename(columns={"attribute": "trait"})
    prior, random, rows = read_prior(prior_path, ratings), np.random.default_rng(7), []
    for trait, given in ratings[ratings["stimulus"].isin(prior.index)].groupby("trait"):
        for _ in range(replays if trait in prior else 0):
            shuffled = given.sample(frac=1, random_state=random)
            turn = shuffled.groupby("stimulus").cumcount()
            truth = shuffled[turn >= 10].groupby("stimulus")["rating"].mean()
            guesses = {"predictor": prior[trait]}
            for k in (10, 5):
                guesses[f"mean {k}"] = shuffled[turn < k].groupby("stimulus")["rating"].mean()
            for k in (5, 3):
                guesses[f"score {k}, prior"] = face_scores(shuffled[turn < k], prior[trait]).faces[
                    "score"
                ]
            rows.append({"trait": trait} | {name: truth.corr(x) for name, x in guesses.items()})
    table = pd.DataFrame(rows).groupby("trait").mean()
    return pd.concat([table, table.mean().to_frame("all").T])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--replays", type=int, default=400)
    parser.add_argument("--prior", type=Path)
    arguments = parser.parse_args()
    if arguments.prior:
        print(replay_omi(arguments.data, arguments.prior, arguments.replays).round(3).to_string())
        return
    random, rows = np.random.default_rng(7), {}
    for name, panel in panels(arguments.data):
        runs = pd.DataFrame([replay(panel, random) for _ in range(arguments.replays)])
        runs["score 7 less mean 10"] = runs["score 7"] - runs["mean 10"]
        rows[name] = runs.mean()
        rows[name]["its standard error"] = runs["score 7 less mean 10"].sem()
    print(pd.DataFrame(rows).round(4).to_string())


if __name__ == "__main__":
    main()
