import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import tailrace as tr
from tailrace.exceptions import TailraceError
from tailrace.sklearn import FeatureEncoder
from tailrace.transform import TransformWarning, encode

TRAIN = {"id": [7, 8, 9], "color": ["red", "blue", None], "age": [20, None, 60]}


def fitted():
    return tr.Transform.fit(tr.from_pydict(TRAIN), "{dummycode:[color]}", keep="id", fill={2: 5})


def test_encoding_and_decoding():
    features, transform = encode(pa.table(TRAIN), {"recode": ["color"]}, keep=["id"], omit=["age"])
    with pytest.warns(TransformWarning, match="1 value made its row be omitted"):
        rows = transform.decode(features).to_pydict()
    assert rows == {"id": [7, 9], "color": ["red", None], "age": [20, 60]}
    assert fitted().apply(pa.table(TRAIN), layout="columns").to_pydict() == {
        "id": [7, 8, 9],
        "color_red": [1, 0, 0],
        "color_blue": [0, 1, 0],
        "age": [20, 5, 60],
    }
    assert fitted().column_map() == {"color": range(2), "age": range(2, 3)}


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_arrays_go_both_ways(layout):
    matrix = fitted().apply_to_array(pa.table(TRAIN), layout=layout)
    assert scipy.sparse.issparse(matrix) == (layout == "sparse")
    assert_array_equal(
        scipy.sparse.coo_array(matrix).toarray(), [[1, 0, 20], [0, 1, 5], [0, 0, 60]]
    )
    for features in matrix, tr.Matrix.from_numpy(matrix), fitted().apply_to_array(TRAIN):
        assert fitted().decode(features).to_pydict() == {
            "color": TRAIN["color"],
            "age": [20, 5, 60],
        }
    assert fitted().apply_to_array(pa.table(TRAIN)[:0], layout=layout).shape == (0, 3)
    with pytest.raises(TailraceError, match="the transform gives"):
        fitted().decode(matrix[:, :2])


def test_a_transform_is_saved_pickled_exported_and_used_in_sql(tmp_path):
    fitted().save(tmp_path / "model")
    fitted().to_systemds(tmp_path / "meta.csv")
    for copy in (
        tr.Transform.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(fitted())))),
        tr.Transform.from_systemds(
            tmp_path / "meta.csv", dummycode="color", keep="id", fill={"age": 5}
        ),
    ):
        assert copy.feature_names() == ["color_red", "color_blue", "age"]
        assert copy.apply_to_array(pa.table(TRAIN))[1].tolist() == [0, 1, 5]
    query = f"SELECT age FROM transform_apply(t, '{tmp_path / 'model'}', layout := 'columns')"
    assert tr.sql(query, t=tr.from_pydict(TRAIN)).to_pydict() == {"age": [20, 5, 60]}


def test_unseen_categories_are_counted():
    new = pa.table({"age": [1, 2, 3], "color": ["red", "teal", "teal"]})
    with pytest.warns(TransformWarning) as caught:
        assert len(fitted().apply_to_array(new, unseen="omit")) == 1
    assert [(w.message.column, w.message.unseen) for w in caught] == [("color", 2)]
    with pytest.raises(TailraceError, match='column "color", row 2: "teal" was not seen'):
        fitted().apply_to_array(new, unseen="error")


def test_word_vectors_come_in_any_form():
    for vectors in (
        {"b": [3, 4], "a": [1.0, 2]},
        pd.DataFrame({"word": ["a", "b"], "x": [1, 3], "y": [2.0, 4.0]}),
        np.array([[1, 2], [3, 4]]),
    ):
        words = pa.table({"w": ["a", "b", None]})
        transform = tr.Transform.fit(words, word_embedding=["w"], vectors=vectors)
        assert_array_equal(transform.apply_to_array(words), [[1, 2], [3, 4], [0, 0]])
    with pytest.raises(TailraceError, match="row 2 of the embedding has 1 numbers"):
        tr.Transform.fit(words, word_embedding=["w"], vectors={"a": [1, 2], "b": [3]})


@pytest.mark.parametrize(
    ("steps", "error", "message"),
    [
        ({"onehot": ["color"]}, TypeError, "'onehot' is unknown"),
        ({"bin": ["age"]}, TypeError, "bin takes a dict"),
        ({"bin": {"age": 0}}, TailraceError, "number of bins must be from 1"),
        ({"recode": [-1]}, ValueError, "counts from 0"),
        ({"recode": ["colour"]}, TailraceError, 'unknown column "colour"'),
        ({"impute": {"age": "median"}}, ValueError, "impute for column 'age'"),
        ({"bin": {"age": 2.7}}, TypeError, "integer"),
        ({"spec": "spec.json"}, ValueError, "Path"),
    ],
)
def test_mistakes(steps, error, message):
    with pytest.raises(error, match=message):
        tr.Transform.fit(pa.table(TRAIN), **steps)


def people(rows=3000):
    random = np.random.default_rng(3)
    table = pd.DataFrame({
        "city": random.choice([f"city {i}" for i in range(40)], rows),
        "income": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 1, rows)),
        "age": random.uniform(18, 90, rows),
        "note": [" ".join(random.choice(["Cat", "dog", "eel"], 3)) for _ in range(rows)],
    })  # fmt: skip
    return table.set_index(random.permutation(rows))


def test_features_equal_those_of_scikit_learn():
    ours = FeatureEncoder(
        dummycode=["city"],
        impute={"income": "mean"},
        scale={"income": "min-max"},
        bin={"age": 6},
        bag_of_words=["note"],
    )
    theirs = ColumnTransformer(
        [
            ("city", preprocessing.OneHotEncoder(), ["city"]),
            ("income", make_pipeline(SimpleImputer(), preprocessing.MinMaxScaler()), ["income"]),
            (
                "age",
                preprocessing.KBinsDiscretizer(6, encode="ordinal", strategy="uniform"),
                ["age"],
            ),
            ("note", CountVectorizer(), "note"),
        ],
        verbose_feature_names_out=False,
    )
    got = pd.DataFrame(ours.fit_transform(people()).toarray(), columns=ours.get_feature_names_out())
    want = pd.DataFrame(
        theirs.fit_transform(people()).toarray(), columns=theirs.get_feature_names_out()
    )
    want = want.rename(columns={w: f"note_{w}" for w in ("cat", "dog", "eel")}).assign(
        age=want.age + 1
    )
    assert sorted(got.columns) == sorted(want.columns)
    assert_allclose(got, want[got.columns], atol=1e-12)


def test_in_a_pipeline_and_a_search():
    X = people(400)[["city", "age"]]
    pipeline = make_pipeline(FeatureEncoder(dummycode=["city", "age"]), LogisticRegression(C=100))
    grid = {"featureencoder__bin": [{"age": 1}, {"age": 2}]}
    with pytest.warns(TransformWarning, match="outside the bins"):
        search = GridSearchCV(pipeline, grid, cv=2).fit(X, X.age > 54)
    assert search.best_params_ == {"featureencoder__bin": {"age": 2}}
    assert pickle.loads(pickle.dumps(search)).score(X, X.age > 54) > 0.95


def test_any_table_is_taken_and_given_back():
    X = people(50)[["city", "age"]]
    encoder = FeatureEncoder(recode=[0])
    want = encoder.fit_transform(X)
    assert_array_equal(encoder.inverse_transform(want), X)
    for table in (X.to_numpy(), X.to_numpy().tolist(), tr.from_pandas(X.reset_index(drop=True))):
        assert_array_equal(encoder.fit(table).transform(table), want)
    assert encoder.set_output(transform="pandas").fit_transform(X).index.equals(X.index)
    with pytest.raises(ValueError, match="omits rows"):
        FeatureEncoder("{recode:[city], omit:[age]}").fit(X)


@parametrize_with_checks([FeatureEncoder(scale=[0])])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_dummies_alone_give_ones():
    table = pa.table(TRAIN)
    matrix = tr.Transform.fit(table, dummycode=["color", "age"], keep="id").apply_to_array(
        table, layout="sparse"
    )
    assert_array_equal(matrix.toarray(), [[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
