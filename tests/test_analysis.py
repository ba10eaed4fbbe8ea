"""`analyse`: its parts by themselves, and the whole on a small model."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import TINY, sample, write
from scipy.stats import binomtest

import absa_lab as lab
from absa_core.errors import InputError
from absa_core.readers import Reader, open_table
from absa_core.readers.corrected import corrected
from absa_core.tasks.records import TargetedReview
from absa_lab.analysis import counting
from absa_lab.analysis.filler import Filler
from absa_lab.analysis.grouping import grouped
from absa_lab.analysis.groups import groups_of
from absa_lab.analysis.months import months_of
from absa_lab.analysis.topics import Topics
from lcr_rot import LCRRot

NO_REVIEW = "The customer didn't write a review."


@pytest.fixture(scope="module")
def folder(tables, tmp_path_factory):
    """A model that finds targets, and was taught whole reviews too."""
    data = sample("lcr-rot")
    whole = [TargetedReview(text, 0, len(text)) for text in ("Very good", "Not good") * 20]
    records, labels = data.records + whole, data.labels + ["positive", "negative"] * 20
    model = LCRRot(**TINY | {"epochs": 12}, vectors=tables.vectors).fit(records, labels)
    model.fit_tagger(records).save(folder := tmp_path_factory.mktemp("analysing") / "model")
    return folder


@pytest.fixture(scope="module")
def reviews():
    texts = list(dict.fromkeys(record.text for record in sample("lcr-rot").records))
    texts += ["Very good", "", "房间很好", NO_REVIEW, "=1+1 <script>x</script> the food was <i"]
    shops = ["North", "south ", "South"] * len(texts)
    days = [f"{1 + row % 28}/{1 + row % 3}/2026" for row in range(len(texts))]
    return pd.DataFrame({"text": texts, "shop": shops[: len(texts)], "day": days})


@pytest.mark.parametrize(
    "together",
    [
        ["blade", "Blades", "the steel blades"],
        ["price", "cost", "Prices"],
        ["battery", "batteries", "battery life", "life of the battery"],
        ["送餐", "配送", "送餐速度"],
    ],
)
def test_targets_that_name_one_thing_are_one_topic(together):
    others = ["lid", "quality", "case", "phone case", "phone", "味道"]
    topics = grouped(together + others)
    assert len(set(map(topics.topic_of, together))) == 1
    assert len(set(map(topics.topic_of, together + others))) == len(others)
    assert topics.topic_of("phone case") == "case" and topics.topic_of("handle") == ""


def test_a_topics_file_has_synonyms_and_matches_plurals(tmp_path):
    lines = "Topic,Synonyms\nKnife,blade; edge\nbatteries,\nedge,\nknife,刀\n"
    topics = Topics.read(Path(write(tmp_path / "t.csv", lines)))
    text = "Two knives, a Battery, blades, a hedge, edges and 刀"
    found = [text[start:end] for start, end in topics.find(text)]
    assert found == ["knives", "Battery", "blades", "edges", "刀"]
    assert list(map(topics.topic_of, found)) == ["Knife", "batteries", "Knife", "edge", "Knife"]
    assert topics.unmatched(found[:3]) == ["edge", "刀", "edge"]
    with pytest.raises(InputError, match=r"row 2: .*semicolons"):
        Topics.read(Path(write(tmp_path / "t.csv", "topic,synonyms\nprice,cost,value\n")))


def test_filler_is_known_or_repeats_far_more_than_real_reviews():
    real = [f"Review number {n} says that the kettle is fine" for n in range(200)]
    texts = [*real, *["Great product"] * 30, *["Submitted without any text by our app"] * 9]
    filler = Filler(texts)
    assert {text for text in texts if text in filler} == {texts[-1]}
    assert "此用户没有填写评价。" in filler and "N/A" in filler and "没有问题" not in filler
    assert real[0] not in Filler(real * 25)


def test_dates_count_by_month_and_unclear_ones_are_refused():
    assert list(groups_of(["2026年2月3日", "Jan 5, 2026", "2026-01-31T10:00", ""]).items()) == [
        ("2026-01", {1, 2}),
        ("2026-02", {0}),
        ("(blank)", {3}),
    ]
    assert months_of(["1/13/2026", "2/1/2026"]) == {"1/13/2026": "2026-01", "2/1/2026": "2026-02"}
    assert months_of(["Mayfair", "4.5", "v1.2.3"]) is None
    with pytest.raises(InputError, match="day or the month first"):
        months_of(["1/2/2026", "3/2/2026"])


@pytest.mark.parametrize(("count", "total"), [(0, 5), (7, 40), (1000, 1000)])
def test_intervals_are_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert counting.wilson(count, total) == pytest.approx(tuple(expected), abs=1e-6)


def test_a_real_difference_is_named_and_chance_seldom_is():
    random, groups = np.random.default_rng(0), {g: set(range(g, 900, 3)) for g in range(3)}

    def differing(extra):
        def drawn():
            return set(np.flatnonzero(random.random(900) < 0.1).tolist())

        reviews = {topic: {"positive": drawn(), "negative": drawn()} for topic in range(10)}
        reviews[4]["negative"] |= extra
        lines = counting.by_group("", groups, reviews)
        return {
            (x["group"], x["topic"], x["complaints_differ"])
            for x in lines
            if x["complaints_differ"]
        }

    assert (1, 4, "more") in differing(set(range(1, 200, 3)))
    assert sum(bool(differing(set())) for _ in range(40)) <= 4


def test_counts_add_up_and_agree_with_predict(folder, reviews):
    analysis = lab.analyse(reviews, folder, by=["Shop", "day"])
    counts = {line["what"]: line["rows"] for line in analysis.rows}
    assert sum(counts.values()) == len(reviews) == analysis.overall["reviews"] + 3
    assert counts["are filler, and were set aside"] == counts["could not be read (empty text)"] == 1
    mentions = pd.DataFrame(analysis.mentions)
    rows = [TargetedReview(reviews.text[m.row], m.start, m.end) for m in mentions.itertuples()]
    assert list(mentions.label) == list(lab.load(folder).predict(rows))
    assert list(mentions.query("after == 'Very good'").target) == [""]
    for line in analysis.topics:
        own = mentions[(mentions.topic == line["topic"]) & (mentions.label == "negative")]
        assert line["complaints"] == own.row.nunique()
    groups = pd.DataFrame(analysis.groups).query("topic == '(anything)'")
    assert [name.lower() for name in groups.group] == [
        "north",
        "south",
        *(f"2026-0{n}" for n in "123"),
    ]
    assert groups.complaints.sum() == 2 * analysis.overall["complaints"] > 0


def test_the_three_forms_hold_the_same_and_keep_text_as_text(absa_lab, folder, reviews):
    reviews.assign(shop=reviews.shop.replace("North", "<b>=North")).to_csv("r.csv", index=False)
    for form in ("html", "xlsx", "json"):
        absa_lab("analyse", "r.csv", "--model", folder, "--out", f"a.{form}", "--by", "shop")
    whole, page = json.loads(Path("a.json").read_bytes()), Path("a.html").read_text("utf-8")
    book = openpyxl.load_workbook("a.xlsx")
    for name in ("topics", "quotes", "groups", "rows", "set_aside", "mentions"):
        lines = [[None if cell == "" else cell for cell in line.values()] for line in whole[name]]
        assert [list(row) for row in book[name].values] == [list(whole[name][0]), *lines]
        assert all(cell.data_type != "f" for row in book[name] for cell in row)
    quote = whole["quotes"][0]
    assert quote["target"] in reviews.text[quote["row"] - 2]
    assert f"<mark>{quote['target']}</mark>" in page and f"row {quote['row']}<" in page
    assert "&lt;b&gt;=North" in page and "<script" not in page and "labels wrong" in page
    assert (
        "already exists"
        in absa_lab("analyse", "r.csv", "--model", folder, "--out", "a.html", fails=True).err
    )


def test_the_topics_come_back_to_be_edited(absa_lab, folder, reviews):
    reviews.to_csv("r.csv", index=False)

    def topics(*options):
        absa_lab("analyse", "r.csv", "--model", folder, "--out", "a.json", "--overwrite", *options)
        return json.loads(Path("a.json").read_bytes())["topics"]

    found = topics()
    assert topics("--topics", "a.topics.csv") == found
    header, first, _, *rest = Path("a.topics.csv").read_text("utf-8").splitlines()
    edited = "\n".join([header, first, *rest, "Linking words,but; zeppelin,"])
    Path("a.topics.csv").write_text(edited, encoding="utf-8")
    now = {line["topic"]: line["reviews"] for line in topics("--topics", "a.topics.csv")}
    assert "match nothing: zeppelin" in json.loads(Path("a.json").read_bytes())["notes"][1]
    assert len(now) == len(found)
    assert now["Linking words"] == reviews.text.str.contains(r"(?i)\bbut\b").sum()
    topics()
    assert Path("a.topics.csv").read_text("utf-8") == edited
    result = absa_lab("predict", folder, "r.csv", "--targets", "a.topics.csv")
    assert "Linking words" in {row["found_topic"] for row in result.rows}


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("cbsa", [], "needs an lcr-rot model"),
        ("lcr-rot", [], "cannot find targets"),
        ("lcr-rot", ["--by", "colour"], "r.csv: --by needs one column called 'colour'"),
        ("lcr-rot", ["--by", "day"], "r.csv, column 'day': dates such as 1/2/2026"),
        ("lcr-rot", ["--topics", "r.csv"], "no review to analyse. 1 could not be read"),
    ],
)
def test_what_cannot_be_analysed_is_refused(absa_lab, saved, model, options, cause):
    write("r.csv", "text,day\n房间很好,1/2/2026\n")
    arguments = "analyse", "r.csv", "--model", saved[model], "--out", "a.html", *options
    assert cause in absa_lab(*arguments, fails=True).err
    assert [path.name for path in Path().iterdir()] == ["r.csv"]


def test_predicts_sheet_can_be_corrected_and_trained_on(absa_lab, folder):
    texts = [
        "-The food was cold but the staff were lovely",
        "Very good",
        "The room. " + "No. " * 600,
    ]
    pd.DataFrame({"text": [*texts[:2], texts[2] + "The room was dirty"]}).to_csv(
        "r.csv", index=False
    )
    write("terms.txt", "food\nstaff\nroom\n")
    (whole,) = [r for r in absa_lab("predict", folder, "r.csv").rows if r["text"] == "Very good"]
    assert (whole["found_target"], whole["prediction"]) == ("", "positive")
    food, staff, _, first, second = absa_lab(
        "predict", folder, "r.csv", "--targets", "terms.txt"
    ).rows
    food |= {"prediction": "negative"}
    staff |= {"found_target": "the staff", "prediction": "positive"}
    first["prediction"], second["prediction"] = "none", "negative"
    with Path("s.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(food))
        writer.writeheader()
        writer.writerows([food, staff, whole, first, second])
    with open_table(Path("s.csv")) as table:
        data = corrected(Reader(table, TargetedReview)).labelled()
    assert [
        (r.target, r.start, label) for r, label in zip(data.records, data.labels, strict=True)
    ] == [
        ("food", 5, "negative"),
        ("the staff", 23, "positive"),
        ("Very good", 0, "positive"),
        ("room", len(texts[2]) + 4, "negative"),
    ]
    assert data.records[0].text == texts[0]
