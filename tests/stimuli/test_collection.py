import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien_io.errors import MienError
from stimuli.collection import find_images, match_names


def touch(folder, *names, table=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    if table:
        (folder / "faces.csv").write_text(table, encoding="utf-8")
    return folder


def test_ids_are_paths_and_side_files_are_passed_over(tmp_path):
    touch(tmp_path, "10.JPG", "9.png", "NA.png", "007.tif", "sub/Zoe\u0308.v2.jpeg", "notes.txt")
    touch(tmp_path, "._9.png", ".git/x.png", "__MACOSX/9.png", "contact-sheets/page-001.jpg")
    assert list(find_images(tmp_path)["stimulus"]) == ["007", "9", "10", "NA", "sub/Zo\u00eb.v2"]


def test_earlier_outputs_among_the_photos_are_not_counted_twice(tmp_path):
    touch(tmp_path, "aligned/mien.json", "aligned/sub/a.png")
    assert list(find_images(tmp_path)["stimulus"]) == ["aligned/sub/a"]
    images = find_images(touch(tmp_path, "sub/a.jpg"))
    assert list(images["stimulus"]) == ["sub/a"]
    assert "aligned" in images.attrs["notes"][0]


@pytest.mark.parametrize(
    ("names", "table", "message"),
    [
        (["notes.txt"], None, "holds no pictures"),
        (["a.jpg", "A.png"], None, r"a\.jpg, .*A\.png have the same id"),
        (["a.jpg"], "who,age\na,3\n", "needs a column named stimulus"),
        (["a.jpg"], "stimulus,age\na,3\na,4\n", "row 3: the stimulus 'a' is there twice"),
        (["a.jpg"], "stimulus,age\nb,3\n", "Row 2 has 'b', which names no picture"),
        (["a.jpg", "b.jpg"], "stimulus,file\n1,a.jpg\n2,bb.jpg\n", "Row 3 has 'bb.jpg'"),
        (["x/a.jpg", "y/a.jpg"], "stimulus,file\n1,a.jpg\n", "does not fit"),
        (["a.jpg", "b.jpg"], "stimulus,file\nb,a.jpg\n", "have the same id"),
    ],
)
def test_refusals(tmp_path, names, table, message):
    with pytest.raises(MienError, match=message):
        find_images(touch(tmp_path, *names, table=table))


def test_a_table_maps_ids_to_files_and_they_stay_text(tmp_path):
    table = "Stimulus;File;Gender\n007;SUB\\x.JPG;f\nNA;y;m\n"
    images = find_images(touch(tmp_path, "sub/x.jpg", "y.png", "z.png", table=table))
    assert images[["stimulus", "Gender"]].values.tolist() == [["007", "f"], ["NA", "m"], ["z", ""]]
    assert images.attrs["notes"][0].endswith("no row for 1 pictures: z.")


def test_loose_names():
    assert match_names(["1", "X010", "b.JPG", "c"], ["001_03", "010", "100", "s/b", "cd"]) == {
        "001_03": "1",
        "010": "X010",
        "s/b": "b.JPG",
    }
    assert match_names(["1"], ["1", "1_copy"]) == {"1": "1"}
    assert match_names(["01", "001"], ["1_a"]) == {}


@given(st.sets(st.text("01aA_./x", min_size=1, max_size=5), max_size=8))
def test_exact_names_always_win(names):
    assert match_names(names, names) == {name: name for name in names}


def test_londons_table_gives_groups_to_both_photos_of_a_person(london):
    images = find_images(london).set_index("stimulus")
    assert list(images.loc[["neutral/003_03", "smiling/003_08"], "face_age"]) == ["38", "38"]
    assert (images["face_gender"] != "").sum() == 102
