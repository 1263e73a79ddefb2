import numpy as np
import pandas as pd
import pytest

from analysis.labels import face_means
from analysis.scores import face_scores
from benchmarks.simulated_ratings import even_design, likert_ratings, normal_ratings


def truth_of(ratings):
    return ratings.groupby(ratings["stimulus"].astype(str))["truth"].first()


def closeness(ratings, prior=None):
    """Of the plain means and of the scores to the truth."""
    means = ratings.groupby(ratings["stimulus"].astype(str))["rating"].mean()
    scores = face_scores(ratings, prior).faces["score"]
    return truth_of(ratings).corr(means), truth_of(ratings).corr(scores)


def test_repeats_are_averaged_first_only_where_the_rater_is_known():
    ratings = pd.DataFrame(
        {"rater": list("aab"), "rating": [1, 3, 8], "stimulus": "f", "trait": "t"}
    )
    assert list(face_means(ratings).loc[0, ["mean", "n"]]) == [5, 2]
    assert list(face_means(ratings.drop(columns="rater")).loc[0, ["mean", "n"]]) == [4, 3]


def test_scores_beat_means_and_their_standard_errors_are_honest():
    ratings = normal_ratings(np.random.default_rng(0), faces=1000, ratings=5, seen=50)
    means, scores = closeness(ratings)
    found = face_scores(ratings).faces
    errors = (found["score"] - truth_of(ratings)) / found["score_se"]
    assert scores > means + 0.03
    assert errors.std() == pytest.approx(1, abs=0.1)


def test_constant_and_random_raters_get_no_weight():
    random = np.random.default_rng(1)
    ratings = likert_ratings(random, ratings=8, seen=100)
    honest = closeness(ratings[ratings["rater"] > 1])[1]
    ratings.loc[ratings["rater"] == 0, "rating"] = 9
    ratings.loc[ratings["rater"] == 1, "rating"] = random.choice([1, 9], 100)
    means, scores = closeness(ratings)
    assert scores > honest - 0.01 > means
    assert face_scores(ratings).raters["slope"][[0, 1]].abs().max() < 0.25


def test_scores_follow_a_change_of_scale():
    ratings = likert_ratings(np.random.default_rng(2))
    before = face_scores(ratings).faces
    after = face_scores(ratings.assign(rating=ratings["rating"] * 10 - 3)).faces
    np.testing.assert_allclose(after, before * 10 - [3, 0])


@pytest.mark.parametrize("columns", [[], ["rater"]])
def test_a_good_prior_helps_and_a_useless_one_does_no_harm(columns):
    random = np.random.default_rng(3)
    ratings = normal_ratings(random, faces=500, ratings=3).drop(columns=columns)
    truth, alone = truth_of(ratings), closeness(ratings)[1]
    good = 50 + 20 * (truth + random.normal(0, 0.4, 500))
    assert closeness(ratings, good)[1] > closeness(ratings, good[:250])[1] > alone + 0.01
    assert closeness(ratings, truth * 0 + random.normal(size=500))[1] > alone - 0.003


def test_real_raters_seven_scores_are_as_good_as_ten_plain_ratings(shared):
    panel = pd.read_csv(shared / "data/london/ratings_wide.csv").filter(like="X").to_numpy()
    random, gains = np.random.default_rng(4), []
    for _ in range(30):
        face, rater = even_design(random, 102, 10, 26)
        given = panel[random.permutation(len(panel))[rater], face]
        columns = {"stimulus": face, "rater": rater, "rating": given, "truth": panel.mean(0)[face]}
        ratings = pd.DataFrame(columns)
        gains.append(closeness(ratings[: 7 * 102])[1] - closeness(ratings)[0])
    assert np.mean(gains) > 0
