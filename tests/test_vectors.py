"""Vector files, token tables, cw2vec and concepts."""

import gzip
import zipfile

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from absa_core.errors import InputError, UnavailableError
from absa_core.features import skip_gram_kernel as kernel
from absa_core.features import sources, vector_source
from absa_core.features.strokes import ngrams, strokes
from absa_core.storage.files import package_file
from absa_core.text.tokens import Tokens
from cbsa.cw2vec import Cw2vec, _ngram_shares
from experiments.evaluation.wordsim import cosines
from sentic.concepts import ConceptFinder
from sentic.senticnet import concept_space, read_concepts

LINES = "Tea 9 9\ntea 1 2\n. . . 3 4\nParis 5 6\n"


def read(path):
    return vector_source(path, "en").load([])


@pytest.mark.parametrize("form", ["glove", "header", "crlf", "zip", "gz", "csv"])
def test_vector_files(tmp_path, form):
    path = tmp_path / f"vectors.{form}"
    if form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("glove.txt", LINES)
    else:
        content = {
            "header": "4 2\n" + LINES.replace("\n", " \n"),
            "crlf": "\ufeff" + LINES.replace("\n", "\r\n"),
            "csv": "tea,1,2\n. . .,3,4\nParis,5,6",
        }.get(form, LINES)
        path.write_bytes(gzip.compress(content.encode()) if form == "gz" else content.encode())
    vectors = read(path).lookup(["tea", ". . .", "paris", "absent"])
    assert_allclose(vectors / vectors[0, 0], [[1, 2], [3, 4], [5, 6], [0, 0]], rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + "cut 7", "line 5"),
        ("9 2\n" + LINES, "cut off after 4 of 9"),
        ("a 1 2\nb nan 2\n", "line 2"),
        ("", "no vectors"),
    ],
)
def test_a_broken_vector_file_is_refused_with_its_line(tmp_path, content, message):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "v.txt")


def test_a_changed_vector_file_is_read_again(tmp_path):
    for content, expected in (("a 1 -1\n", [0.4, -0.4]), ("a -3.0 3\n", [-0.4, 0.4])):
        (tmp_path / "v.txt").write_text(content)
        assert_allclose(read(tmp_path / "v.txt").lookup(["a"])[0], expected, rtol=1e-6)


def test_vectors_of_any_scale_give_a_model_the_same_inputs(tmp_path):
    (tmp_path / "large.txt").write_text("a 1 2\nb -3 4\n")
    (tmp_path / "small.txt").write_text("a 0.001 0.002\nb -0.003 0.004\n")
    assert_allclose(
        read(tmp_path / "small.txt").table, read(tmp_path / "large.txt").table, rtol=1e-5
    )


def test_the_default_token_table_knows_unseen_words(tmp_path):
    source = vector_source("auto", "en")
    if source.stand_in:
        pytest.skip(f"needs the model hub: {source.stand_in}")
    table = source.load([])
    near, far = cosines(table.lookup, [("tastiest", "tasty"), ("tastiest", "keyboard")])
    assert near > far + 0.2
    table.save(tmp_path)
    assert_array_equal(type(table).load(tmp_path).lookup(["yummyy"]), table.lookup(["yummyy"]))


def test_with_no_hub_the_default_is_a_named_stand_in(monkeypatch):
    def refuse(name):
        raise UnavailableError("no hub")

    monkeypatch.setattr(sources, "_hub_source", refuse)
    source = sources._default_source.__wrapped__("en")
    assert source.stand_in == "no hub" and "word2vec" in source.name
    first, second = (
        source.load([Tokens(["good", "tea"]), Tokens(["bad", "tea"])]) for _ in range(2)
    )
    assert_array_equal(first.table, second.table)


def test_strokes_are_the_papers():
    assert (strokes("位"), strokes("置")) == ("3241431", "2522112251111")
    assert {len(gram) for gram in ngrams("位置")} == set(range(3, 13))


def test_shared_rows_still_give_the_mean_of_all_ngrams():
    words = ["位置", "位", "设置", "人"]
    row_of, shares = _ngram_shares(words)
    assert shares.shape[1] < len(row_of)
    q = np.random.default_rng(0).normal(size=(shares.shape[1], 5)).astype("float32")
    expected = [np.mean([q[row_of[gram]] for gram in ngrams(word)], axis=0) for word in words]
    composed = kernel.compose(
        np.arange(4, dtype="int32"), shares.indptr, shares.indices, shares.data, q
    )
    assert_allclose(composed, expected, atol=1e-5)


def test_the_kernel_descends_the_negative_sampling_loss():
    random = np.random.default_rng(0)
    words, contexts = random.normal(size=(2, 2, 6)).astype("float32")
    grid = np.zeros((kernel.LANES, kernel.LANES, 9, 2), "int32")
    text = np.array([0, 1], "int32")
    # One sentence of two words, and one negative for each: word 0 draws 0, word 1 draws 1.
    counts = kernel.deal(
        np.arange(2), text, np.zeros(2, int), np.ones(2, int), np.array([0, 0, 1]), 1, grid
    )
    w, c = words.copy(), contexts.copy()
    for centre, context, label in [(0, 0, 0), (1, 1, 0), (0, 1, 1), (1, 0, 1)]:
        step = 0.1 * (label - expit(w[centre] @ c[context]))
        w[centre], c[context] = w[centre] + step * c[context], c[context] + step * w[centre]
    kernel.descend(grid, counts, words, contexts, 0.1)
    assert_allclose([words, contexts], [w, c], atol=1e-5)


def test_cw2vec_learns_topics_and_is_the_same_on_any_number_of_threads():
    random = np.random.default_rng(0)
    topics = [["苹果", "香蕉", "西瓜", "葡萄"], ["电脑", "手机", "键盘", "屏幕"]]
    sentences = [list(random.choice(topics[n % 2], 6)) for n in range(3000)]
    trained = []
    for threads in (1, numba.config.NUMBA_NUM_THREADS):
        numba.set_num_threads(threads)
        trained.append(Cw2vec(size=16, epochs=3, subsample=1).train(sentences))
    assert_array_equal(trained[0].table, trained[1].table)
    alike, unlike, unseen = cosines(
        trained[0].lookup, [("苹果", "西瓜"), ("苹果", "键盘"), ("苹果", "大西瓜")]
    )
    assert min(alike, unseen) > unlike + 0.5


def test_words_with_few_strokes_or_none_get_vectors():
    vectors = Cw2vec(size=8, min_count=1).train([["一", "人", "wifi", "房间"]] * 30)
    assert vectors.lookup(["一", "人", "wifi", "wifi6", "房"]).any(axis=1).all()


def test_concepts_are_found_inflected_and_in_several_words():
    names = ["rotten", "fish", "rotten_fish", "eat", "eat_fish", "fish_soup", "rotten_fish_soup"]
    finder = ConceptFinder([*names, "eat_rotten_fish", "hot_dog"], "en")
    found = finder.find(["we", "ate", "rotten", "fish", "soups", "hot"])
    assert found[0] == found[5] == ()
    assert found[1] == ("eat_rotten_fish", "eat")
    assert set(found[3]) == {"eat_rotten_fish", "rotten_fish_soup", "rotten_fish", "fish_soup"}
    assert ConceptFinder(["心情不好"], "zh").find(["心情", "不好"]) == [("心情不好",)] * 2


@pytest.mark.parametrize(
    ("file", "count", "name", "polarity"),
    [("senticnet6.py", 200_000, "abalone", 0.934), ("babel/senticnet_cn.py", 23_800, "俗", -0.86)],
)
def test_senticnet_is_read_as_text(file, count, name, polarity):
    concepts = list(read_concepts(package_file("senticnet", file)))
    assert len(concepts) == pytest.approx(count, rel=0.01)
    assert next(c for c in concepts if c.name == name).affect[-1] == polarity
    some = concepts[:: len(concepts) // 1000]
    space = concept_space(some, size=20).table.astype(float)
    signs = np.sign([concept.affect[-1] for concept in some])
    assert np.mean(np.sign(space @ np.linalg.lstsq(space, signs)[0]) == signs) > 0.9
