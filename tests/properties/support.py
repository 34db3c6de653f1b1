from itertools import pairwise

from hypothesis import settings
from hypothesis import strategies as st


def examples(count, **others):
    """So many in the default run, and more in step with the profile in a long one."""
    return settings(max_examples=max(1, count * settings.default.max_examples // 100), **others)


def json_values(text=None):
    text = st.sampled_from(["", "a", "é\u2028"]) if text is None else text
    leaves = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.5, -1e-7, 1e21]) | text
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3), max_leaves=8
    )


def chunked(data, cuts):
    ends = sorted({cut % (len(data) + 1) for cut in cuts} | {0, len(data)})
    return [data[start:end] for start, end in pairwise(ends)]
