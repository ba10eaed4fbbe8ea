"""Files as people save them give what a clean one gives, or a message that names the cause."""

import io
import json
import sys
from pathlib import Path

import openpyxl
import pytest

from absa_core.errors import InputError
from absa_core.readers import Reader, open_table, opening
from absa_core.tasks.records import AspectReview, Review, TargetedReview

ROWS = [["007", "房间很干净，服务也好", "好评"], ["NA", "=1+1 太吵了, 不满意", "差评"]]
CLEAN = 'id,text,label\n007,房间很干净，服务也好,好评\nNA,"=1+1 太吵了, 不满意",差评\n'
SEMICOLONS = "id;text;label\n" + "".join(";".join(row) + "\n" for row in ROWS)
OBJECTS = [dict(zip(["id", "text", "label"], row, strict=True)) for row in ROWS]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def cells(path):
    with open_table(path) as table:
        return [row.cells for row in table.rows]


def labelled(path, kind=Review):
    with open_table(path) as table:
        return Reader(table, kind).labelled()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.csv", CLEAN.encode("gb18030")),
        ("a.csv", CLEAN.encode("utf-8-sig")),
        ("a.txt", SEMICOLONS.replace(";", "\t").encode("utf-16")),
        ("a.csv", CLEAN.replace("\n", "\r\n") + ",,\r\n\r\n"),
        ("a.csv", CLEAN.replace("\n", "\r")),
        ("a.csv", "sep=;\n" + SEMICOLONS),
        ("a.csv", "Hotel reviews, May\n\n" + CLEAN.replace("text", " Text ")),
        ("a.jsonl", "\n".join(map(json.dumps, OBJECTS))),
        ("a.json", json.dumps(OBJECTS, indent=1)),
        ("a.jsonl", json.dumps(OBJECTS)),
    ],
)
def test_saved_forms(write, name, content):
    assert cells(write(name, content)) == ROWS


def test_xlsx_and_standard_input(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("reviews")
    for row in [["Hotel reviews"], [], ["id", "text", "label"], [7, *ROWS[0][1:]], ROWS[1]]:
        sheet.append(row)
    sheet["A4"].number_format, sheet["B5"].data_type = "000", "s"
    book.save(tmp_path / "a.xlsx")
    assert cells(tmp_path / "a.xlsx") == ROWS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert cells(Path("-")) == ROWS


def test_a_stray_nul_does_not_make_a_file_binary(write):
    assert cells(write("a.csv", "text,label\ngood\0 tea,1\n")) == [["good\0 tea", "1"]]


def test_the_first_accent_may_come_late_in_a_large_file(write):
    content = "text\n" + "plain words\n" * 20_000 + "the café’s crème brûlée was good\n"
    assert cells(write("a.csv", content.encode("cp1252")))[-1] == [
        "the café’s crème brûlée was good"
    ]


def test_plain_lines_and_class_folders(write, tmp_path):
    assert cells(write("a.txt", 'good, "very" good\n\nbad\n')) == [
        ['good, "very" good'],
        [""],
        ["bad"],
    ]
    for label in ("pos", "neg"):
        (tmp_path / label).mkdir()
        write(f"{label}/1.txt", f"so {label}\n")
    write("pos/.DS_Store", b"\0")
    data = labelled(tmp_path)
    assert (data.records, data.labels) == ([Review("so neg"), Review("so pos")], ["neg", "pos"])


def test_one_bad_row_shifts_no_other(write):
    path = write(
        "a.csv", 'id,text\n1,"never closed\n2,fine\n3,"two\nlines"\n4,a, b\n\n5,"5" tall\n'
    )
    with open_table(path) as table:
        rows = list(table.rows)
    assert [row.cells[0] for row in rows] == ["1", "2", "3", "4", "", "5"]
    assert [row.number for row in rows if row.problem] == [5]
    with open_table(
        write("a.jsonl", '{"text": "a"}\n{"text": \n{"text": "c", "late": 1}\n')
    ) as table:
        assert [bool(row.problem) for row in table.rows] == [False, True, False]
        assert table.columns == ["text", "late"]


def test_the_fields_formats(write):
    xml14 = """<sentences><sentence id="1"><text>tea, more tea</text><aspectTerms>
        <aspectTerm term="tea" polarity="positive" from="9" to="12"/>
        <aspectTerm term="more" polarity="conflict" from="5" to="9"/>
        </aspectTerms></sentence></sentences>"""
    assert labelled(write("a.xml", xml14), TargetedReview).records == [
        TargetedReview("tea, more tea", 10, 13)
    ]
    xml16 = """<Reviews><Review><sentences><sentence><text>dear tea</text><Opinions>
        <Opinion target="tea" category="PRICE" polarity="negative" from="5" to="8"/>
        <Opinion target="tea" category="TASTE" polarity="neutral" from="5" to="8"/>
        <Opinion target="tea" category="PRICE" polarity="positive" from="5" to="8"/>
        <Opinion target="NULL" category="PLACE" polarity="neutral" from="0" to="0"/>
        </Opinions></sentence></sentences></Review></Reviews>"""
    data = labelled(write("b.xml", xml16), AspectReview)
    assert data.labels == [{"PRICE": "negative", "TASTE": "neutral"}, {"PLACE": "neutral"}]
    assert [record.target for record in data.records] == ["tea", ""]
    opinion = {"sentiment": "Positive", "aspect": "price", "target_entity": "LOCATION2"}
    sentihood = [{"id": 1, "text": "LOCATION2 or LOCATION1? LOCATION2", "opinions": [opinion]}]
    data = labelled(write("c.json", json.dumps(sentihood)), AspectReview)
    assert data.labels == [{}, {"price": "Positive"}] and len(data.records[1].mentions) == 2
    data = labelled(
        write("d.raw", "$T$ or $T$\ntea\n-1\n而 且 $T$ 鲜 艳\n色 彩\n1"), TargetedReview
    )
    assert data.records == [
        TargetedReview("tea or tea", 0, 3),
        TargetedReview("而且色彩鲜艳", 2, 4),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\ngood,1\nbad,\n", r"a.csv, row 3: the label is blank"),
        ("a.csv", "review,label\ngood,1\n", "no column called 'text'.*'review'.*--text-column"),
        ("a.csv", "May\n\nreview;label\ngood;1\n", "It has 'review', 'label'"),
        ("a.csv", "text,label,Label\ngood,1,2\n", "two columns"),
        ("a.csv", "text,label\ngood, really,1\n", "row 2: bad row"),
        ("a.csv", "", "empty"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "text,label\n" + "x" * 4_000_000, "line 2: over"),
        ("a.xls", b"\xd0\xcf\x11\xe0....", "save it as"),
        ("a.xlsx", b"PK\x03\x04 cut off", "not a readable xlsx"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><sentences>&e;</sentences>', "entities"),
        ("a.xml", "<sentences><sentence>", "not well-formed.*line 1"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.raw", "$T$ is good\ntea\n$T$ is bad\ntea\n", "line 1, 3.*bad record"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_files_name_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        labelled(write(name, content))


def test_a_file_past_the_limit_is_refused_unread(write):
    path = write("a.csv", "text\n")
    with path.open("ab") as file:
        file.truncate(opening.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        cells(path)
