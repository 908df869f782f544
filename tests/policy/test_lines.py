import tomllib

from hypothesis import given
from hypothesis import strategies as st

from pinman.policy.lines import locate

DOCUMENT = '''\
# [not] = "a table
a . "b.c" . 'd' = 1
text = """
[fake] \\""" # still text
key = 1"""""
raw = \'\'\'
it's \\\'\'\'
when = 2027-06-30 10:00:00  # it's = late
list = [
  "]",  # ]
  [1,
   2],
  {x = 1, y.z = [
    3]},
]
[[ pin ]]
"\\u0076" = ""
[[pin]]
[pin.sub]
v = {}
'''


def test_every_spelling():
    assert locate(DOCUMENT) == {
        ("a",): 2,
        ("a", "b.c"): 2,
        ("a", "b.c", "d"): 2,
        ("text",): 3,
        ("raw",): 6,
        ("when",): 8,
        ("list",): 9,
        ("list", 0): 10,
        ("list", 1): 11,
        ("list", 1, 0): 11,
        ("list", 1, 1): 12,
        ("list", 2): 13,
        ("list", 2, "x"): 13,
        ("list", 2, "y"): 13,
        ("list", 2, "y", "z"): 13,
        ("list", 2, "y", "z", 0): 14,
        ("pin",): 16,
        ("pin", 0): 16,
        ("pin", 0, "v"): 17,
        ("pin", 1): 18,
        ("pin", 1, "sub"): 19,
        ("pin", 1, "sub", "v"): 20,
    }


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from paths(item, (*path, key))


@given(
    st.lists(st.tuples(st.integers(0, len(DOCUMENT)), st.text("\"'\\#[]{},=. \n\ta1", max_size=3)))
)
def test_it_finds_the_keys_that_tomllib_finds(edits):
    text = DOCUMENT
    for at, piece in edits:
        edited = text[:at] + piece + text[at + 1 :]
        try:
            tomllib.loads(edited)
        except tomllib.TOMLDecodeError:
            continue
        text = edited
    assert set(locate(text)) == set(paths(tomllib.loads(text)))
