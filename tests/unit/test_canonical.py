import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldd_core.canonical import canonical_bytes, content_id

scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
documents = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12
)


def reordered(document):
    if isinstance(document, dict):
        return {key: reordered(value) for key, value in reversed(document.items())}
    return [reordered(item) for item in document] if isinstance(document, list) else document


@given(documents)
def test_the_bytes_lose_nothing_and_survive_being_read_and_written_again(document):
    written = canonical_bytes(document)
    assert json.loads(written) == document
    assert canonical_bytes(json.loads(written)) == written
    assert written.isascii()


@given(documents)
def test_the_order_of_keys_plays_no_part(document):
    assert canonical_bytes(reordered(document)) == canonical_bytes(document)


@given(st.text(min_size=1), st.data())
def test_an_id_depends_on_where_one_part_ends_and_the_next_begins(text, data):
    cut = data.draw(st.integers(1, len(text)))
    assert content_id("x", text[:cut], text[cut:]) != content_id("x", text[: cut - 1], text[cut - 1 :])


@given(documents, st.sampled_from([math.nan, math.inf, -math.inf]))
def test_a_figure_that_json_cannot_hold_is_an_error(document, figure):
    with pytest.raises(ValueError, match="not JSON compliant"):
        canonical_bytes([document, {"figure": [figure]}])


def test_the_form_is_fixed_since_stored_digests_depend_on_it():
    document = {"b": (1, 0.1, 1e-7, None), "a": "é", "B": True}
    assert canonical_bytes(document) == rb'{"B":true,"a":"\u00e9","b":[1,0.1,1e-07,null]}'
