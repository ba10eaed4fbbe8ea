"""What must hold for any text. conftest.py fixes Hypothesis's seed."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_core.features.encoders.pieces import overlapping
from absa_core.readers import open_table
from absa_core.text import fold, tokenise
from absa_core.text.plain import Plain
from absa_core.text.sentences import sentences
from absa_core.text.targets import cuts_a_word, find, target_key
from absa_core.text.tokens import tokens_around
from absa_lab.commands.writers import write_rows

PARTS = [
    *[
        "tea",
        "Tea",
        "steak",
        "isn’t",
        "wasnt",
        "房間很好",
        "ＴＶ",
        "1,5",
        "😀",
        "é",
        "İ",
        "ß",
        "é",
        "cafÃ©",
        ".",
        "?",
        "。",
    ],
    *["<br>", "<b>", "</p>", "&amp;", "&#39;", "&nbsp;", "&amp;lt;", "http://a.example/b"],
    *[" ", " ", "\u200b", "\u00ad", "'", "好", "\n", "\r\n"],
]
reviews = st.lists(st.sampled_from(PARTS) | st.text(max_size=2), max_size=25).map("".join)
targets = st.sampled_from(["soup", "Battery life", "mac & cheese", "早餐", "wi-fi"])
spellings = st.sampled_from(
    [str, str.upper, lambda t: t.replace(" ", "\n "), lambda t: t.replace("&", "&amp;")]
)


@given(reviews, targets, spellings, reviews)
def test_a_target_is_found_where_it_was_put(left, target, spell, right):
    text, start = f"{left} {spell(target)} {right}", len(left) + 1
    assert (start, start + len(spell(target))) in find(text, target)


@given(reviews, st.sampled_from(["tea", "房间", "tv", "café"]))
def test_what_is_found_is_the_target_and_cuts_no_word(text, target):
    spans, review = find(text, target), Plain(text)
    assert spans == sorted(spans)
    for span in spans:
        assert target_key(review.text[slice(*review.inward(span))]) == target
        assert not cuts_a_word(text, span)


@given(reviews)
def test_each_plain_character_leads_back_to_where_it_was_typed(text):
    review = Plain(text)
    assert len(review.folded) == len(review.text) == len(review.starts)
    assert list(review.starts) == sorted(review.starts)
    for place in range(len(review.text)):
        start, end = review.outward((place, place + 1))
        if start < end:  # an added apostrophe was typed nowhere
            assert place in range(*review.inward((start, end)))
        if end - start == 1:
            assert text[start] == review.text[place]


@given(reviews)
def test_sentences_cover_the_text(text):
    text = Plain(text).text
    assert "".join(text[start:end] for start, end in sentences(text)) == text


@given(reviews, reviews, st.integers(1, 30), st.booleans())
def test_a_window_fits_and_keeps_its_target(left, right, limit, by_sentence):
    text, start = f"{left} soup {right}", len(left) + 1
    tokens = tokens_around(text, [(start, start + 4)], limit, by_sentence)
    assert len(tokens.words) <= limit and [tokens.words[p] for p in tokens.target] == ["soup"]
    assert [fold(tokens.text[a:b]) for a, b in tokens.spans()] == tokens.words


@given(reviews, st.integers(2, 30))
def test_a_cut_review_keeps_its_start_and_its_end(text, limit):
    words, kept = tokenise(Plain(text).text), tokens_around(text, (), limit).words
    assert len(kept) == min(limit, len(words))
    assert (kept[:1], kept[-1:]) == (words[:1], words[-1:])


@given(st.integers(0, 2000), st.integers(8, 512))
def test_an_encoders_windows_keep_every_piece_once_and_fit(length, size):
    windows = overlapping(length, size)
    assert [place for _, kept in windows for place in kept] == list(range(length))
    assert all(set(kept) <= set(read) and len(read) <= size for read, kept in windows)


cells = st.lists(
    st.sampled_from([*"a,;\"'\t\n 房é😀", "text", "007", "NA", "=1+1", "_x0041_"]), max_size=6
).map("".join)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=5))
def test_what_is_written_is_read_back(suffix, rows):
    rows = [[*row, "ok"] for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        write_rows(path := Path(folder, f"a{suffix}"), ["id", "text", "status"], rows)
        with open_table(path) as table:
            found = [row.cells for row in table.rows]
    if suffix in (".csv", ".tsv"):  # where an apostrophe keeps a formula from running
        rows = [["'" * cell.lstrip().startswith("=") + cell for cell in row] for row in rows]
    assert found == rows
