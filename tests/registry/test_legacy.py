from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinman.hcl.legacy import LegacySyntaxError, read_legacy

HOST = (("host", (("a", (("services", (("m.v1", "u"),)),)),)),)


@pytest.mark.parametrize(
    "text",
    [
        'host "a" { services = { "m.v1" = "u", } }',
        '# one\r\nhost a { // two\r\n /* three\n */ services { m.v1 = "u" }\r\n}',
        '"host" = { "a" = { "services" = { "m.v1" = "u" } } }',
        ' {"host": {"a": {"services": {"m.v1": "u"}}}}',
    ],
)
def test_spellings_of_one_block(text):
    assert read_legacy(text) == HOST


def test_values_and_repeats():
    text = 'a = [1, -2.5, 0x10, true,], a = "\\\\\\"\\u00e9${f("x")}"\nb = <<E\n x\nE\nc = []'
    expected = (("a", [1, -2.5, 16, True]), ("a", '\\"é${f("x")}'), ("b", " x\n"), ("c", []))
    assert read_legacy(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\na = "SECRET', "line 2: a string or comment is not closed"),
        ("a = SECRET", "line 1: expected a value"),
        ('a "b" {\n', "line 2: a } is missing"),
        ('a = "C:\\SECRET"', "line 1: a backslash in a string must be doubled"),
        ('a = ["b" "c"]', "line 1: expected , or ]"),
        ("a;", "line 1: bad character"),
        ("a", "line 1: expected = or {"),
        ('{"a": SECRET}', "line 1: invalid JSON (Expecting value)"),
        pytest.param("a = " + "[" * 5000, "line 1: it is nested too deeply", id="lists"),
        pytest.param("a " * 5000, "line 1: it is nested too deeply", id="labels"),
        pytest.param('{"a":' * 100_000, "it is nested too deeply", id="json"),
    ],
)
def test_errors_name_the_line_and_do_not_quote_it(text, message):
    with pytest.raises(LegacySyntaxError) as raised:
        read_legacy(text)
    assert str(raised.value) == message


@given(st.lists(st.sampled_from([*'a1"\\{}[]=,#-\n ', "${", "/*", "*/", "<<a\n", "0x", "e"])))
def test_any_text_is_read_or_refused(pieces):
    with suppress(LegacySyntaxError):
        assert isinstance(read_legacy("".join(pieces)), tuple)
