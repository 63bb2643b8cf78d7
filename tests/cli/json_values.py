from hypothesis import strategies as st

_ODD = st.sampled_from([10**400, -(2**63), 2**40, "NaN", "Lasso", "\ud800"])
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 9) | st.floats() | st.text(max_size=5) | _ODD,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)
