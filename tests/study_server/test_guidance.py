"""What the study commands tell a newcomer."""

import shlex
import sys

import pytest

from mien_io.records import write_record
from tests.study_server.support import edit_settings, write_pairs, write_photos


@pytest.mark.skipif(sys.platform == "win32", reason="splits commands as a Unix shell does")
def test_suggested_commands_can_be_pasted(mien, tmp_path):
    study = tmp_path / "Zoë's first étude"
    made = mien("init", study, "--images", write_photos(tmp_path / "photos", 12))
    for output in (made, mien("status", study)):
        assert shlex.split(output[output.rindex("mien serve") :]) == ["mien", "serve", str(study)]


def test_a_trait_that_a_table_left_unnamed_is_pointed_out_until_it_has_a_word(mien, tmp_path):
    table, study = tmp_path / "ratings.csv", tmp_path / "study"
    table.write_text("rater,face,rating\na,x,1\na,y,4\nb,x,2\nb,y,6\n")
    assert "--trait-name" in mien("plan", table)
    assert "--trait-name" not in mien("plan", table, "--trait-name", "kind")
    photos = write_photos(tmp_path / "photos", 12)
    assert "How rating does" in mien("init", study, "--images", photos, "--traits", "rating")
    assert "Give the trait a word" in mien("status", study)
    edit_settings(study, text={"trait_words": {"rating": "kind"}})
    status = mien("status", study)
    assert "How kind does" in status and "Give the trait a word" not in status


def test_a_folder_of_pairs_makes_a_study_and_no_report(mien, tmp_path):
    folder, study = write_pairs(tmp_path / "pairs").parent, tmp_path / "study"
    write_record(folder, "pairs")
    assert "no raters' answers" in mien("report", folder, "--out", tmp_path / "out", fails=True)
    assert "does not exist" in mien("init", study, "--pairs", tmp_path, fails=True)
    assert "Pairs: 12" in mien("init", study, "--pairs", folder)
