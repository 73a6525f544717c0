import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score

import outsift
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.columns.spec import ColumnSpec
from outsift.data.labelled_rows import LabelledRows
from outsift.data.text.ridge import RIDGE, out_of_fold_ridge
from outsift.detectors import Consensus
from outsift.errors import InputError
from outsift.explain.phrases import containing, phrases_of
from tests.review.sheets import decide_on, outcome
from tests.tables import blobs
from tests.texts import CLASSES, TOPICS, messages


def read(frame, **options):
    return infer_dataset(frame, ColumnOptions(**{"target": "label"} | options))


def roles(frame, **options):
    return {name: column.role for name, column in read(frame, **options).columns.items()}


@pytest.mark.parametrize("script", TOPICS)
def test_wrong_labels_are_found_and_explained_in_words_that_can_be_counted(script):
    frame, wrong = messages(script=script)
    frame.loc[[1, 2], "text"] = None, " "
    rows = outsift.find_outliers(frame, "label")
    assert average_precision_score(wrong, rows["score"]) > 0.9
    reasons = rows["reason"][wrong & rows["flagged"]]
    quoted = reasons.str.extract(r'text contains "(.+?)": (\d+) of the (\d+) other such rows are (\w+)')
    assert len(quoted) > 10
    for row, phrase, n_label, n_rows, label in quoted.itertuples():
        holds = frame["text"].str.lower().str.contains(phrase, regex=False, na=False)
        assert holds.pop(row) and label == CLASSES[row % 3]
        assert (int(n_rows), int(n_label)) == (holds.sum(), (frame["label"].drop(row)[holds] == label).sum())
    for near, text in reasons.str.extract(r"Nearest: row (\d+) \(\w+\) “(.+?)…?”").itertuples(index=False):
        assert frame["text"][int(near)].startswith(text)


def test_text_that_predicts_nothing_changes_no_score():
    frame, _ = blobs(noise=0.05, gap=3)
    notes = messages()[0]["text"].sample(frac=1, random_state=0).to_numpy()
    with_notes = frame.assign(
        note=notes, name=[f"{own.split()[0]} {'abcdefg'[i % 7]}" for i, own in enumerate(notes)]
    )
    assert outsift.find_outliers(with_notes.drop(columns="name"), "label")["score"].equals(
        outsift.find_outliers(frame, "label")["score"]
    )
    assert "text" not in roles(with_notes).values()
    assert roles(with_notes, use=["note"])["note"] == "text"


def test_a_dirty_category_is_read_both_ways():
    frame, _ = messages()
    frame["text"] = [
        f"{TOPICS['latin'][i % 3].split()[0]} {own.split()[0]}" for i, own in enumerate(frame["text"])
    ]
    table = read(frame.assign(size=np.arange(300) % 7))
    assert table.columns["text"].role == "text" and list(table.features) == ["text", "size"]
    new = table.spec.code(pd.DataFrame({"text": ["meeting room", "meeting hall", "parcel room"], "size": 1}))
    same, other, third = new.vectors[0].toarray()
    assert np.isnan(new.values[:, 0]).all() and same @ other > 0.9 > 0.1 > same @ third


def test_columns_made_from_the_label_are_not_learnt_from():
    frame, _ = blobs(noise=0.05, gap=3)
    frame["file"] = [f"{label}_{i}.png" for i, label in enumerate(frame["label"])]
    frame["note"] = frame["label"].map({"no": "was refused ", "yes": "got accepted "}) + messages()[0]["text"]
    assert (roles(frame)["file"], roles(frame)["note"]) == ("id", "leak")
    texts = messages()[0]
    assert roles(texts.assign(code=texts["label"].str[0]))["code"] == "leak"


def test_rows_are_equal_only_if_their_texts_are():
    frame, _ = messages()
    frame.loc[:3, "text"] = ["order 17 is late", "order 29 is late", "a parcel for you", "a parcel for you"]
    rows = LabelledRows.of(read(frame))
    assert rows.equal[0] != rows.equal[1] and rows.equal[2] == rows.equal[3]


def test_a_record_that_was_entered_twice_with_other_words_is_one_unit():
    frame = messages()[0].join(blobs()[0].drop(columns="label"))
    frame.iloc[3, 2:] = frame.iloc[0, 2:]
    units = LabelledRows.of(read(frame)).units
    assert units[0] == units[3] != units[6]


def test_a_stored_spec_codes_new_rows_as_the_table_was():
    frame = messages()[0].assign(
        vector=list(np.random.default_rng(0).normal(size=(300, 5))), size=np.arange(300) % 7
    )
    table, some = read(frame), np.array([7, 3])
    for spec in (ColumnSpec.from_json(table.spec.to_json()), pickle.loads(pickle.dumps(table.spec))):
        new = spec.code(frame.iloc[some, ::-1])
        np.testing.assert_allclose(new.values, table.coded(some).values, atol=1e-6)
        assert set(new.schema.names) == set(spec.inputs) == {"text", "vector", "size"}
    assert "casino" not in table.spec.to_json()


def test_estimators_read_the_text_in_a_frame():
    frame, wrong = messages()
    detector = Consensus(random_state=0).fit(frame[["text"]], frame["label"])
    assert average_precision_score(wrong, detector.outlier_scores_) > 0.9
    likeliest = detector.class_probabilities(pd.DataFrame({"text": ["CASINO prizes", "a courier"]})).argmax(
        axis=1
    )
    assert detector.classes_[likeliest].tolist() == ["spam", "post"]


def test_without_a_target_a_text_in_another_language_ranks_first():
    texts = pd.concat([messages()[0], messages(1, script="hindi")[0]], ignore_index=True)[["text"]]
    assert outsift.find_outliers(texts)["score"].idxmax() == 300


def test_an_embedding_is_the_same_in_every_form(tmp_path):
    frame, flipped = blobs(noise=0.05, width=12)
    points, labels = frame.iloc[:, :-1], frame[["label"]]
    labels.assign(vector=points.to_numpy().tolist()).to_csv(tmp_path / "lists.csv", index=False)
    first, *others = (
        outsift.find_outliers(labels.assign(vector=list(points.to_numpy())), "label"),
        outsift.find_outliers(str(tmp_path / "lists.csv"), "label"),
        outsift.find_outliers(frame, "label", embeddings=list(points)),
        outsift.find_outliers(labels, "label", embeddings=points.to_numpy()),
    )
    assert np.flatnonzero(first["p_wrong"] > 0.5).tolist() == flipped.tolist()
    assert first["reason"].iloc[flipped].str.match(r"Of the 10 rows most like it, \d+ are (yes|no)\.").all()
    for other in others:
        np.testing.assert_allclose(other["score"], first["score"], atol=0.01)


def test_lists_of_unequal_length_are_no_embedding():
    frame = blobs()[0].assign(vector=[[i, 1.5, 2][: 2 + (i == 9)] for i in range(300)])
    assert roles(frame)["vector"] == "ignored"
    with pytest.raises(InputError, match=r"'vector', data row 10 .* not a list of 2 numbers"):
        read(frame, embeddings=["vector"])


def test_the_sparse_ridge_is_scikit_learns_in_each_fold():
    rng = np.random.default_rng(0)
    vectors = sparse.random_array((120, 200), density=0.02, format="csr", dtype=np.float32, rng=rng)
    targets, folds = rng.normal(size=(120, 40)), np.arange(120) % 3
    found = out_of_fold_ridge(vectors, targets, folds)[0]
    for held in (folds == fold for fold in range(3)):
        exact = Ridge(RIDGE, fit_intercept=False).fit(vectors[~held].toarray(), targets[~held])
        np.testing.assert_allclose(found[held], exact.predict(vectors[held].toarray()), atol=0.02)


@given(st.lists(st.text('ab é"中文\n\0!', max_size=12), min_size=1, max_size=6))
def test_phrases_are_found_where_python_finds_them(texts):
    texts = [*texts, "ab"]
    found = phrases_of(texts)
    phrases = sorted({texts[i][start:stop] for i, start, stop in zip(*found[:3], strict=True)})
    expected = {(i, j) for i, text in enumerate(texts) for j, phrase in enumerate(phrases) if phrase in text}
    assert set(zip(*containing(texts, phrases), strict=True)) == expected
    assert not [phrase for phrase in phrases if set(phrase) & set('"\n\0') or phrase != phrase.strip()]


@pytest.mark.parametrize("before", ["ignore", "id"])
def test_decisions_outlive_a_columns_becoming_text_and_new_predictions(tmp_path, before):
    frame, source = messages()[0].assign(size=np.arange(300) % 7, guess="spam"), tmp_path / "messages.csv"
    frame.to_csv(source, index=False)
    decide_on(source, {4: "keep", 9: "remove"}, predictions="guess", **{before: "text"})
    frame.assign(guess="work")[::-1].to_csv(source, index=False)
    assert outcome(source, predictions="guess") == ({295: "keep", 290: "remove"}, [])
