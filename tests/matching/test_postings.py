import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssm_local.matching.postings import Postings

bags = st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 5))


@given(st.lists(bags, min_size=1, max_size=6), bags)
def test_dot_agrees_with_the_plain_sum(documents, query):
    expected = [
        sum(weight * document.get(token, 0) for token, weight in query.items()) for document in documents
    ]
    assert Postings.of(documents).dot(query, len(documents)).tolist() == expected


def test_cosine_is_one_for_the_same_tokens_and_favours_rare_ones():
    postings = Postings.of_rare([{"tumor": 1, "size": 1}, {"tumor": 1, "site": 1}, {"tumor": 1}, {"size": 1}])
    scores = postings.cosine(["tumor", "size"], 4)
    assert np.isclose(scores[0], 1)
    assert scores[3] > scores[2]
