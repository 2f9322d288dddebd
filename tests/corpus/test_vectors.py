import json
import random
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

from corpus.vectors.table import WordVectors, correlate, read_ratings, read_word2vec
from corpus.vectors.training import count_neighbours, count_words, positive_pmi, sampled_groups
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from pipeline.stages import embed_words

CITIES, FOODS = ["北京", "泉州", "成都"], ["火锅", "饺子", "面条"]


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(0)
    rows = []
    for number in range(300):
        said = ["我", "住", "在", rng.choice(CITIES)] if number % 2 else ["爱", "吃", rng.choice(FOODS), "啊"]
        post = ["第", str(number // 2)]
        split, said = ("test", ["保留", "保留"]) if number >= 290 else ("train", said)
        rows.append({"split": split, "post": "".join(post), "post_tokens": post, "response_tokens": said})
    Path("artifacts/pairs").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), "artifacts/pairs/pairs.parquet", row_group_size=50)
    return rows


def test_counts_equal_those_of_a_plain_loop(rows):
    training = [row for row in rows if row["split"] == "train"]
    sentences = [row["response_tokens"] for row in training] + [row["post_tokens"] for row in training[::2]]
    path = Path("artifacts/pairs/pairs.parquet")
    counted = count_words(path, range(6))
    words = counted["word"].to_pylist()
    assert dict(zip(words, counted["count"].to_pylist(), strict=True)) == Counter(
        w for s in sentences for w in s
    )
    expected = np.zeros((len(words), len(words)))
    for sentence in sentences:
        for i, word in enumerate(sentence):
            for j, other in enumerate(sentence):
                expected[words.index(word), words.index(other)] += {1: 2, 2: 1}.get(abs(i - j), 0)
    found = count_neighbours(path, range(6), pa.array(words), contexts=8, window=2)
    assert (found.toarray() == expected[:, :8]).all()
    assert sampled_groups(path, 120) == [0, 1, 2]


def test_positive_pmi_on_a_worked_example():
    # The contexts occur 16 times and once: smoothed, their shares are 8/9 and 1/9.
    found = positive_pmi(sparse.csr_array(np.array([[15, 0], [1, 1]]))).toarray()
    assert found == pytest.approx(np.log([[9 / 8, 1], [1, 9 / 2]]))


def test_training_groups_like_words_and_repeats_its_bytes():
    for workers in (1, 3):
        Path("params.yaml").write_text(f"workers: {workers}")
        embed_words.run(out=Path(str(workers)))
    assert Path("1/vectors.parquet").read_bytes() == Path("3/vectors.parquet").read_bytes()
    vectors = WordVectors.load(Path("1"))
    cities, foods = vectors.matrix[vectors.ids(CITIES)], vectors.matrix[vectors.ids(FOODS)]
    assert (cities @ cities.T).min() > (cities @ foods.T).max() + 0.5
    assert np.linalg.norm(vectors.matrix, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors.ids(["保留"]).tolist() == [-1]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("text.txt", "v.txt"),
        ("headless.vec.gz", "v.vec.gz"),
        ("binary.bin", "v.bin"),
        ("text.txt", "v.bin"),
        ("binary.bin", "v.w2v"),
    ],
)
def test_reads_what_gensim_wrote(written, name):
    # gensim 4.4 saved these vectors: 别处 (0, 2), 北京 (3, 4), 我 (-1, 0) and 泉州 (0, 0).
    Path("data/vectors/similarity").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("gensim_vectors") / written, f"data/vectors/{name}")
    Path("data/vectors/similarity/s.csv").write_text(
        "a,b,r\n北京,别处,9\n北京,我,1\n我,别处,5\n我,无,2\n", "utf-8"
    )
    embed_words.run()
    vectors = WordVectors.load(Path("artifacts/vectors"))
    assert vectors.words == ["我", "北京", "别处"]
    assert vectors.matrix == pytest.approx(np.array([[-1, 0], [0.6, 0.8], [0, 1]]))
    metrics = json.loads(Path("artifacts/vectors/metrics.json").read_bytes())
    assert metrics["similarity"] == {"s.csv": {"spearman": 1.0, "pairs": 4, "covered": 3}}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.txt", "3 2\n我 1 2\n", "has 1 of the 3 words"),
        ("v.txt", "我 1 2\n北京 1\n", "line 2: expected a word and 2 numbers"),
        ("v.txt", "我 1 x\n", "no number"),
        ("v.txt", "dog 1 2\n", "none of its 1 words"),
        ("v.bin", "1 2\n我 abc", "cut off"),
    ],
)
def test_bad_vector_files_get_a_message(name, text, message):
    Path(name).write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        embed_words.run(vectors=Path(name))


def test_a_word_cut_inside_a_character_costs_only_its_line():
    words = ["我们".encode(), "北京".encode(), "好好好".encode()[:-1], "泉州".encode(), "喜欢电影".encode()]
    Path("v.txt").write_bytes(b"5 2\n" + b"".join(word + b" 0.5 1.0\n" for word in words))
    vectors, in_file = read_word2vec(InputFile(Path("v.txt")), pa.table({"word": ["北京"], "count": [1]}), 10)
    assert (vectors.words, in_file) == (["北京", "我们", "泉州", "喜欢电影"], 5)


def test_binary_vectors_of_gbk_words_are_refused(tmp_path):
    rows = [f"{word} ".encode("gbk") + np.ones(4, "<f4").tobytes() for word in (",", "我们", "喜欢", "电影")]
    (tmp_path / "v.bin").write_bytes(b"4 4\n" + b"\n".join(rows))
    with pytest.raises(InputError, match="not UTF-8"):
        read_word2vec(InputFile(tmp_path / "v.bin"), pa.table({"word": [","], "count": [1]}), 10)


def test_spearman_on_a_worked_example():
    angles = np.array([0, 0.1, 0.2, 0.3])
    vectors = WordVectors(list("abcd"), np.ones(4), np.c_[np.cos(angles), np.sin(angles)])
    Path("s.txt").write_text("a\tb\t3\na\tc\t1\na\td\t2\n")
    assert correlate(vectors, read_ratings(InputFile(Path("s.txt"))))["spearman"] == 0.5
    assert correlate(vectors, [("a", "z", 1)]) == {"spearman": None, "pairs": 1, "covered": 0}
