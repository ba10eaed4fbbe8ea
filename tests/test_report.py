"""What the report says of made-up records, and how the pages look in a real browser."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import fake_record, sample_path, write

from experiments.report.writing import Report
from experiments.runner.store import Store
from lcr_rot import LCRRot

PHONE = {"width": 390, "height": 844}


def runs(corpus, variant, accuracy, seeds=3, vectors="GloVe", **more):
    """The first rows are right, so that two variants differ only by their accuracy."""
    return [
        fake_record(seed, np.arange(1000) < 10 * accuracy + seed - (seeds - 1) / 2)
        | {"experiment": f"lcr-rot/{corpus}", "variant": variant, "metrics": ["accuracy"]}
        | {"tables": {"vectors": {"name": vectors, "checksum": vectors}}}
        | {"settings": LCRRot().get_params(), "rows": {"train": 1, "test": 1000}, "seconds": 1}
        | {"history": [], "best_epoch": None, "examples": [], **more}
        for seed in range(seeds)
    ]


@pytest.mark.parametrize(
    ("laptops", "twitter", "lead", "figures"),
    [
        (74.3, 73.0, "reproduced", "by -0.9 to +0.3 points"),
        (74.2, 73.0, "partly reproduced", "over a point under on 1"),
        (71.2, 70.0, "did not reproduce", "2.7 to 4.0 points under"),
    ],
)
def test_the_answer_follows_from_the_figures(tmp_path, laptops, twitter, lead, figures):
    records = runs("laptops", "paper", laptops) + runs("twitter", "paper", twitter)
    (answer,) = Report(records, tmp_path).answers
    assert answer.lead == f"LCR-Rot (Zheng and Xia 2018) {lead}."
    assert figures in answer.rest and "3 seeds" in answer.rest and "GloVe" in answer.rest


def test_a_report_of_one_seed_says_so_and_takes_only_the_spread_from_ours(tmp_path):
    recorded = Report(runs("laptops", "paper", 60, seeds=5), tmp_path).results.summary()
    report = Report(runs("laptops", "paper", 71.2, seeds=1), tmp_path, recorded)
    assert re.search("one seed.* 4.0 points under.* 5 recorded.* of 0.2 ", report.answers[0].rest)
    assert report.headline.rows == [
        ["lcr-rot/laptops", "accuracy", "71.20", "75.24", "-4.04", "60.00 ± 0.16"]
    ]


def test_a_claim_is_pooled_above_its_corpora_and_its_means_subtract(tmp_path):
    records = runs("laptops", "paper", 74) + runs("laptops", "td-lstm", 70)
    records += runs("twitter", "paper", 72) + runs("twitter", "td-lstm", 71)
    Report(records, tmp_path).write()
    rows = list(csv.DictReader((tmp_path / "claims.csv").read_text("utf-8").splitlines()))
    assert [(r["where"], r["claimed"], r["mean"], r["verdict"]) for r in rows] == [
        ("pooled", "+4.50", "2.5", "smaller than claimed"),
        ("lcr-rot/laptops", "+7.11", "4.0", "smaller than claimed"),
        ("lcr-rot/twitter", "+1.89", "1.0", "smaller than claimed"),
    ]


def test_variants_that_ran_on_different_vectors_make_no_claim(tmp_path):
    records = runs("laptops", "paper", 74) + runs("laptops", "td-lstm", 70, vectors="other")
    report = Report(records + runs("laptops", "token-table", 73, vectors="other"), tmp_path)
    assert not report.findings
    last_cells = {row[0]: row[-1] for row in report.tables[0].rows}
    assert last_cells["td-lstm"] == "run on other inputs"
    assert last_cells["token-table"].startswith("-1.00 [")


def test_the_gap_goes_from_the_published_figure_to_ours(tmp_path):
    authors = runs("laptops", "authors", 70)
    for record, peak in zip(authors, (72, 73, 77), strict=True):
        record["test_by_epoch"] = [{"accuracy": score} for score in (50, peak, 70)]
    report = Report(authors + runs("laptops", "paper", 71), tmp_path)
    report.write()
    steps = ["75.24", "77.00 (+1.76)", "74.00 (-3.00)", "70.00 (-4.00)", "71.00 (+1.00)"]
    assert [row[1] for row in report.gap.rows] == steps
    assert "is not a result" in (tmp_path / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright and Chromium")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, path, size=PHONE):
    page = browser.new_page(viewport=size)
    page.goto(Path(path).resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    return page


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(e => e.getBoundingClientRect())")


def test_the_report_fits_a_phone_and_answers_on_its_first_screen(browser, tmp_path):
    Report(Store(Path(__file__).parents[1] / "results").current(), tmp_path).write()
    opened(browser, tmp_path / "report.html", {"width": 1000, "height": 800})
    page = opened(browser, tmp_path / "report.html")
    answers = boxes(page, ".answer")
    assert len(answers) == 3 and answers[-1]["bottom"] < PHONE["height"]
    for selector in (".claim", "tbody tr", "img", ".claim svg"):
        found = boxes(page, selector)
        assert found and max(box["right"] for box in found) <= PHONE["width"]
        assert max(box["height"] for box in found) < PHONE["height"] * 0.6
    shrunk = page.eval_on_selector_all("img", "all => all.map(e => e.width / e.naturalWidth)")
    assert min(shrunk) > 0.9  # so that their text stays readable
    links = page.eval_on_selector_all("a", "all => all.map(e => e.hash.slice(1))")
    assert set(links) <= set(page.eval_on_selector_all("[id]", "all => all.map(e => e.id)"))
    assert "paper" not in page.locator("th").all_text_contents()
    assert all(page.locator("td").all_text_contents())


def test_explain_sorts_by_certainty_and_by_error(browser, absa_lab, saved):
    absa_lab("explain", saved["lcr-rot"], sample_path("lcr-rot"), "--out", "a.html", "--limit", 30)
    page = opened(browser, "a.html")

    def cards_from_the_top(order):
        page.check(order)
        texts = page.locator(".said").all_text_contents()
        return [texts[i] for i in np.argsort([box["top"] for box in boxes(page, ".card")])]

    sure = [
        int(re.search(r"(\d+)% sure", text)[1]) for text in cards_from_the_top("#least-certain")
    ]
    assert sure == sorted(sure) and sure[0] < sure[-1]
    is_right = ["right" in text for text in cards_from_the_top("#wrong-first")]
    assert is_right == sorted(is_right) and 0 < sum(is_right) < 30


def test_explain_agrees_with_predict_and_accounts_for_its_rows(absa_lab, saved):
    text, long = "Ashby is cheap but not safe", "Ashby is nice " * 200
    rows = [(text, "price", "positive"), (text, "safety", "negative"), (text, "view", "positive")]
    rows += [(long, "general", "5 stars"), ("Ashby is dull", "general", "negative")]
    lines = ["text,aspect,label,target", *(",".join([*row, "Ashby"]) for row in rows)]
    file = write("a.csv", "\n".join(lines))
    predicted = absa_lab("predict", saved["sentic"], file).rows
    absa_lab("explain", saved["sentic"], file, "--out", "a.html", "--limit", 3)
    page = " ".join(re.sub("<[^>]+>", " ", Path("a.html").read_text("utf-8")).split())
    for row in predicted[:2]:
        aspect, answer, label = row["aspect"], row["prediction"], row["label"]
        sure, outcome = float(row[f"p_{aspect}_{answer}"]), "right" if answer == label else "wrong"
        assert f"{aspect}: {answer} {sure:.0%} sure · the file says {label} {outcome}" in page
    assert f"row 4: not scored ({predicted[2]['status']})" in page
    for words in (
        "row 2, 3",
        "merge several rows about one target: 1.",
        "Cut to the model's length: 1.",
        "cut here; it has 2,800 characters",
        "5 stars not one of the model's labels",
        "from row 6 on, is left out",
    ):
        assert words in page.replace("&#39;", "'")
