"""Small files of the kinds that trip up programs like this one, each with its right result."""

import csv
import json
from pathlib import Path

import pytest
from helpers import KINDS, write
from numpy.testing import assert_allclose

from absa_core.errors import InputError
from absa_core.features import vector_source
from absa_core.readers import Columns, Reader, open_table
from absa_core.tasks.classes import Classes
from absa_core.tasks.records import AspectReview, Review, TargetedReview
from absa_core.tasks.splits import hold_out
from absa_core.text import tokenise
from absa_core.text.plain import plain
from absa_core.text.sentences import sentences

CASES = Path(__file__).parent / "cases"


def labelled(name, kind, **columns):
    named = Columns(**columns)
    with open_table(CASES / name, named.text, aspects=kind is AspectReview) as table:
        return Reader(table, kind, named).labelled(), " ".join(table.notes)


def records(name, kind):
    with open_table(CASES / name) as table:
        reader = Reader(table, kind)
        return [reader.record(row) for row in table.rows]


def texts(name):
    return [record.text for record in records(name, Review)]


@pytest.fixture
def predict(absa_lab, saved, fitted, monkeypatch):
    def run(model, name, *options):
        monkeypatch.setattr(KINDS[model], "load", lambda folder: fitted[model])
        return absa_lab("predict", saved[model], CASES / name, *options).rows

    return run


def causes(rows):
    return [row["status"].split(":")[0] for row in rows]


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("one-foreign-byte.csv", Review, "damaged characters|a byte is not"),
        ("one-cut-character.csv", Review, "damaged characters|a byte is not"),
        ("header-word-in-a-row.csv", Review, "no column called 'text'"),
        ("codebook-sheet.xlsx", Review, "no column called 'text'"),
        ("open-quote.tsv", Review, "line 2: a quote opens"),
        ("zipped-csv.zip", Review, "is a zip archive.*unzip"),
        ("column-per-aspect.csv", AspectReview, "one opinion a row"),
        ("doccano-classes.jsonl", Review, "line 5: the label is blank"),
    ],
)
def test_a_file_that_cannot_be_read_rightly_is_refused_with_the_cause(name, kind, message):
    with pytest.raises(InputError, match=message):
        labelled(name, kind)


def test_windows_english_is_not_taken_for_chinese():
    lines = (CASES / "windows-english.csv").read_text("cp1252").splitlines()
    assert texts("windows-english.csv") == [",".join(row) for row in csv.reader(lines[1:])]


def test_with_its_encoding_named_only_the_damaged_row_is_marked(predict):
    rows = predict("cbsa", "one-cut-character.csv", "--encoding", "utf-8")
    assert [row["status"] == "ok" for row in rows] == [True, True, False, True]


@pytest.mark.parametrize(
    ("model", "name"),
    [("cbsa", "shift-jis.csv"), ("cbsa", "japanese.csv"), ("lcr-rot", "other-languages.csv")],
)
def test_other_languages_are_not_scored(predict, model, name):
    assert causes(predict(model, name)) == ["wrong language"] * 2


def test_a_review_that_says_text_is_no_header():
    assert len(texts("header-word-in-a-line.txt")) == 4


def test_a_repeated_header_is_no_class():
    data, notes = labelled("repeated-header.csv", Review)
    assert data.labels == list("1010") and "(row 4): repeated header" in notes


def test_a_spilled_line_is_a_bad_row(predict):
    assert causes(predict("cbsa", "short-row.csv")) == ["ok", "bad row", "ok"]


def test_merged_cells_and_line_breaks_are_read_as_excel_shows_them():
    data, _ = labelled("merged-cells.xlsx", AspectReview)
    assert (data.records[0].target, len(data.labels[0])) == ("Ashby", 2)
    text = texts("line-break-in-a-cell.xlsx")[0]
    assert "\n" in text and "_x" not in text


def test_offsets_count_a_leading_space_and_the_cell_comes_back_unchanged(predict):
    rows = predict("lcr-rot", "leading-space.csv")
    assert causes(rows) == ["ok", "ok"] and rows[0]["text"] == " The noodles were superb"


@pytest.mark.parametrize("name", ["offsets-cut-words.csv", "start-end-hours.csv"])
def test_an_offset_inside_a_word_is_never_scored(predict, name):
    assert causes(predict("lcr-rot", name)) == ["bad offsets"] * 2


def test_dates_called_start_and_end_are_the_users_own(predict):
    (row,) = predict("lcr-rot", "start-end-dates.csv")
    assert (row["status"], row["start"]) == ("ok", "2024-03-01")


def test_offsets_under_other_names(predict):
    names = "--text-column", "Sentence", "--target-column", "Aspect Term"
    assert "--start-column" in predict("lcr-rot", "from-to.csv", *names)[0]["status"]
    offsets = "--start-column", "from", "--end-column", "to"
    assert causes(predict("lcr-rot", "from-to.csv", *names, *offsets)) == ["ok"] * 3
    data, notes = labelled("target-from.xml", TargetedReview)
    assert [record.start for record in data.records[:2]] == [8, 37]
    assert set(data.labels) == {"Negative", "Positive"} and "conflict" in notes


def test_targets_given_by_offsets_keep_their_own_opinions():
    data, _ = labelled("targets-by-offsets.csv", AspectReview)
    assert [(r.target, *label) for r, label in zip(data.records, data.labels, strict=True)] == [
        ("Elmfield", "price"),
        ("Norcott", "safety"),
        ("Norcott", "price"),
        ("Elmfield", "safety"),
    ]


def test_a_missing_apostrophe_changes_nothing(fitted):
    probabilities = fitted["lcr-rot"].predict_proba(records("no-apostrophe.csv", TargetedReview))
    assert_allclose(probabilities[::2], probabilities[1::2], atol=1e-6)


def test_markup_is_read_as_its_plain_text(fitted):
    rows = [("The soup wasn't good", "soup"), ("The mac & cheese was great", "mac & cheese")]
    for name, model, plain_rows in [
        ("html.csv", fitted["lcr-rot"], rows),
        ("html-zh.csv", fitted["cbsa"], ["很差", "好评"]),
    ]:
        found = model.predict_proba(records(name, model.record_type))
        assert_allclose(found, model.predict_proba(plain_rows), atol=1e-6)


def test_a_target_that_is_given_is_read_in_its_own_sentence(fitted):
    rows = [(*texts("three-sentences.txt"), "soup"), ("The soup was good.", "soup")]
    assert_allclose(*fitted["lcr-rot"].predict_proba(rows), atol=1e-6)


def test_a_line_break_or_a_full_stop_with_no_space_ends_a_sentence():
    typed = [*texts("lines-as-sentences.csv"), "Nice soup.Waiter was rude.Fine view"]
    for text in (plain(text).text for text in typed):
        assert text[slice(*sentences(text)[1])].strip(". \n") == "Waiter was rude"


def test_every_mention_and_a_long_reviews_end_are_read(fitted):
    (record,) = records("far-second-mention.csv", AspectReview)
    (read,) = fitted["sentic"].explain([record])
    assert len(read.target) == 2 and record.text.rstrip(".").endswith(read.words[-2])
    for text in texts("verdict-last.txt"):
        (read,) = fitted["cbsa"].explain([text])
        assert read.status.startswith("ok: cut") and read.words[-1] in text[-6:]


def test_reviews_that_share_an_opening_are_distinct():
    data, _ = labelled("shared-opening.csv", Review)
    assert len(hold_out(data, Classes, 0.1, seed=0)[1]) == 6


def test_sentences_with_no_opinion_are_kept(predict):
    data, _ = labelled("no-opinion.xml", AspectReview)
    assert list(map(len, data.labels)) == [0, 1, 0, 1, 0, 1]
    assert causes(predict("cbsa", "no-opinion.xml")) == ["ok"] * 6


def test_categories_of_sentences_and_of_reviews():
    assert labelled("categories-2014.xml", AspectReview)[0].labels == [
        {"food": "positive"},
        {"service": "negative"},
        {"price": "negative"},
    ]
    assert labelled("review-level.xml", AspectReview)[0].labels == [
        {"ROOMS#COMFORT": "positive", "SERVICE#GENERAL": "negative"}
    ]


def test_one_bad_record_is_named_and_the_others_are_read():
    data, notes = labelled("one-bad-record.txt", TargetedReview)
    assert len(data) == 3 and "(line 4): bad record" in notes


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("triplets.txt", [("noodles", "positive"), ("waiter", "negative")]),
        ("doccano-spans.jsonl", [("屏幕", "Pos-Aspect"), ("电池", "Neg-Aspect")]),
        ("label-studio.json", [("noodles", "Positive")]),
    ],
)
def test_marked_spans_become_targets_with_their_labels(name, expected):
    data, _ = labelled(name, TargetedReview)
    assert [(r.target, y) for r, y in zip(data.records, data.labels, strict=True)][:2] == expected


def test_doccanos_lists_of_one_class_are_labels(tmp_path):
    lines = (CASES / "doccano-classes.jsonl").read_text().splitlines()
    data, _ = labelled(write(tmp_path / "a.jsonl", "\n".join(lines[:4])), Review)
    assert data.labels == ["positive", "negative"] * 2


def test_the_first_token_of_a_vector_file_may_hold_a_space():
    table = vector_source(CASES / "vectors-first-token.txt", "en").load([])
    assert (table.words, table.size) == (["new town", "the"], 3)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("It wasnʼt, isn\\'t and won''t be", "It wasn't, isn't and won't be"),
        ("The so\u00adup was aw\u200bful", "The soup was awful"),
        ("不 满 意", "不满意"),
    ],
)
def test_stray_characters_change_no_word(typed, meant):
    assert tokenise(plain(typed).text) == tokenise(meant)


@pytest.mark.parametrize(
    "text",
    [
        "Soup:\nawful and cold",
        "The soup was\nabsolutely disgusting and cold.",
        "The soup that we had ordered on Friday evening, after the show, tasted\nstale and cold.",
        "We ordered the soup. Absolutely delicious.",
        "We ordered the soup. Worst thing I have ever eaten.",
    ],
)
def test_an_opinion_is_not_parted_from_its_target(text):
    assert sentences(text) == [(0, len(text))]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "评论,渠道\n很差,web\n\n很好,text\n",
            "no column called 'text'.*If row 4 is the header",
        ),
        ("a.txt", "id\t评论\n1\t房间很脏\n", "no column called 'text'. It has 'id', '评论'"),
        ("a.xls", "<table>\n<tr><td>text</td></tr>\n</table>", "is a web page"),
        ("a.txt", "房间 很 脏####房间=T-NEG 很=O 脏=O\n", "expected ####"),
    ],
)
def test_a_table_is_never_scored_as_if_it_were_reviews(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        labelled(write(tmp_path / name, content), Review)


@pytest.mark.parametrize("encoding", ["mac-roman", "cp1252", "utf-32"])
def test_a_title_as_wide_as_the_header_in_any_encoding(tmp_path, encoding):
    content = "Exported Jan 5, 2024\rtext,label\rThe café’s soup wasn’t good,0\r"
    assert texts(write(tmp_path / "a.csv", content.encode(encoding))) == [
        "The café’s soup wasn’t good"
    ]


@pytest.mark.parametrize(("key", "start"), [("text", 9), ("review", 7)])
def test_label_studio_with_a_cancelled_annotation_and_emoji(tmp_path, key, start):
    span = {"start": start, "end": start + 4, "text": "wine", "labels": ["Good"]}
    works = [{"was_cancelled": True, "result": []}, {"result": [{"value": span}]}]
    task = {"annotations": works, "data": {key: "😍😍 The wine was good"}}
    data, _ = labelled(write(tmp_path / "a.json", json.dumps([task])), TargetedReview, text=key)
    assert (data.records[0].target, data.labels) == ("wine", ["Good"])
