import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien_io import cells, text
from mien_io.errors import MienError
from mien_io.tables import find_column, numbers, read_table, write_table, yes_or_no

CLEAN = "face,trait,rating\n007,kind,1.5\nNA,kind,2\nZoë,kind,-3\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": SEMICOLONS.encode(),
    "separator hint": f"sep=;\n{SEMICOLONS}".encode(),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "title": f"Study 1, wave 2\n\n{CLEAN}".encode(),
    "padded title": f"Study 1;;\n;;\n{SEMICOLONS};;\n".encode(),
    "comments": f"# Exported today\n# By the lab\n{CLEAN}".encode(),
    "group names": f"About,,Answer\n{CLEAN}".encode(),
    "spaces": CLEAN.replace(",", " , ").replace("\nNA", "\n\n \nNA").encode(),
    "trailing separators": CLEAN.replace("\n", ",\r\n").encode(),
    "totals": f"{CLEAN}Total,,0.5\n".encode(),
    "decomposed accents": CLEAN.replace("ë", "e\u0308").encode(),
    "joined files": CLEAN.replace("NA,", "face,trait,rating\nNA,").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
}


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path)


def assert_is_the_clean_table(table):
    assert list(table) == ["face", "trait", "rating"]
    assert list(table["face"]) == ["007", "NA", "Zoë"]
    assert list(numbers(table, "rating", "table")) == [1.5, 2, -3]


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, form):
    assert_is_the_clean_table(read(tmp_path, SAVED[form]))


@pytest.mark.parametrize(
    ("names", "encoding", "platform", "own"),
    [
        ("zoë 鬱龘", "utf-8", "linux", "utf-8"),
        ("דוד שרה משה", "utf-8", "win32", "cp936"),
        ("顔 😀", "utf-16", "win32", "cp1252"),
        ("José niño Hélène", "cp1252", "linux", "utf-8"),
        ("José niño Hélène", "cp1252", "win32", "utf-8"),
        ("Ольга Иван", "cp1251", "linux", "utf-8"),
        ("důvěryhodný życzliwy erős", "cp1250", "win32", "cp1250"),
        ("akıllı Ayşe", "cp1254", "win32", "cp1254"),
        ("vertrauenswürdig schön männlich", "mac_roman", "darwin", "utf-8"),
    ],
)
def test_a_few_foreign_words_are_enough(tmp_path, monkeypatch, names, encoding, platform, own):
    monkeypatch.setattr(text, "CODE_PAGES", text.code_pages(platform, own))
    content = "face,rating\n" + "".join(f"{name},1\n" for name in names.split())
    assert list(read(tmp_path, content.encode(encoding))["face"]) == names.split()


def test_a_picture_is_no_table(tmp_path):
    with pytest.raises(MienError, match="not readable as text"):
        read(tmp_path, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0\0\0\1\0" + bytes(range(256)))


def test_a_workbook_is_read_from_its_only_table(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    rows = [
        ["face", "trait", "rating"],
        ["007", "kind", 1.5],
        ["NA", "kind", 2.0],
        ["Zoë", "kind", -3],
    ]
    for row in [["Title"], [], *rows]:
        sheet.append([None, *row])
    book.save(path)
    assert_is_the_clean_table(read_table(path))
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(MienError, match="several sheets"):
        read_table(path)


def test_a_workbook_with_an_impossible_row_number_is_refused(tmp_path):
    openpyxl.Workbook().save(tmp_path / "empty.xlsx")
    row = b'<sheetData><row r="999999999"><c r="A999999999"><v>1</v></c></row>'
    with (
        zipfile.ZipFile(tmp_path / "empty.xlsx") as empty,
        zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book,
    ):
        for name in empty.namelist():
            book.writestr(name, empty.read(name).replace(b"<sheetData>", row))
    with pytest.raises(MienError, match="too large"):
        read_table(tmp_path / "book.xlsx")


def test_the_index_is_the_row_in_the_file(tmp_path):
    assert list(read(tmp_path, "Title\n\na,b\n1,2\n\n3,4\n").index) == [4, 6]


def test_unnamed_row_names_and_short_rows_are_kept(tmp_path):
    table = read(tmp_path, '"",x\nf1,1\nf2,2\nf3\n')
    assert table.to_dict("list") == {"column 1": ["f1", "f2", "f3"], "x": ["1", "2", ""]}


def test_a_sparse_wide_table_keeps_a_header_of_numbers(tmp_path):
    table = read(tmp_path, "id,1,2,3,4\na,5,,,\nb,,,3,\nc,,4,,\n")
    assert list(table) == ["id", "1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3: there are more cells"),
        ("a,b\n" + "1,2\n" * 100 + "3,4,5,6\n", "row 102: there are more cells"),
        ("face,rating\na,1,5\nb,2,5\nc,3,5\n", "row 2: there are more cells"),
        ('a,b\n1,2\n"3,4\n', "row 3: a quotation mark"),
        ("a,a\n1,2\n", "2 columns are named 'a'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
        (b"PK\x03\x04 and no more", "not a readable workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or protected Excel"),
    ],
)
def test_a_broken_file_gets_a_message(tmp_path, content, message):
    with pytest.raises(MienError, match=message):
        read(tmp_path, content)


def test_sizes_are_limited_also_when_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 10_000)
    with pytest.raises(MienError, match="too large"):
        read(tmp_path, gzip.compress(b"1,2\n" * 10_000))
    monkeypatch.setattr(cells, "MAX_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", " " * 20_000)
    with pytest.raises(MienError, match="too large"):
        read_table(tmp_path / "book.xlsx")
    monkeypatch.setattr(cells, "MAX_CELLS", 1000)
    with pytest.raises(MienError, match="too large"):
        read(tmp_path, "a," * 100 + "\n" + "1\n" * 100)


def test_numbers_take_missing_marks_and_typographic_signs(tmp_path):
    table = read(tmp_path, "id,x\na,\nb,NA\nc,n/a\nd,\u22122\ne,1e2\nf,\uff13\n")
    np.testing.assert_equal(numbers(table, "x", "t").to_numpy(), [np.nan] * 3 + [-2, 100, 3])


@pytest.mark.parametrize("cell", ["inf", "1e999", "#DIV/0!", "about 4", '"1,234"', "1_0"])
def test_numbers_refuse_the_rest_with_its_row(tmp_path, cell):
    with pytest.raises(MienError, match="row 3, column 'x'"):
        numbers(read(tmp_path, f"id,x\na,1\nb,{cell}\n"), "x", "t")


def test_true_and_false_are_read_in_a_spreadsheets_language(tmp_path):
    table = read(tmp_path, "a;b\nWAHR;FALSO\nИСТИНА;YANLIŞ\n1,0;FAŁSZ\nyes;0\n")
    assert yes_or_no(table, "a", "t").all() and not yes_or_no(table, "b", "t").any()


def test_a_long_file_is_read_in_blocks_like_a_short_one(tmp_path, monkeypatch):
    content = "a,b,c\n" + "1,2,3\n1,x,y\n\n4\n" * 20
    whole = read(tmp_path, content)
    monkeypatch.setattr(cells, "_CELLS_AT_ONCE", 12)
    pd.testing.assert_frame_equal(read(tmp_path, content), whole)
    for rows in range(3):
        with pytest.raises(MienError, match=f"row {122 + rows}: there are more cells"):
            read(tmp_path, content + "1,2,3\n" * (40 + rows) + "1,2,3,4,5\n")


def test_columns_are_found_however_they_are_spelt():
    assert find_column(pd.DataFrame(columns=["Face ID"]), ["stimulus", "face_id"]) == "Face ID"
    assert find_column(pd.DataFrame(columns=["Face ID"]), ["face"]) is None


def test_no_written_cell_is_a_formula(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "+cmd", "-x", "-1.5"]
    write_table(pd.DataFrame({"=name": texts, "n": -1}), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["'=name,n", "'=1+1,-1", "'@SUM(A1),-1", "'+cmd,-1", "'-x,-1", "-1.5,-1"]


@given(st.lists(st.text("ab1é=+-@'\",;|\t\n ", max_size=6).map(str.strip), min_size=1, max_size=6))
def test_what_is_written_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("table") / "out.csv"
    write_table(pd.DataFrame({"id": range(len(texts)), "text": texts}), path)
    assert list(read_table(path)["text"]) == texts


@given(st.binary(max_size=60) | st.text('a1,;"\n\r\t \0', max_size=40).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content):
    try:
        table = read(tmp_path_factory.mktemp("table"), content)
    except MienError as error:
        assert "table.csv" in str(error)
    else:
        assert table.columns.is_unique
