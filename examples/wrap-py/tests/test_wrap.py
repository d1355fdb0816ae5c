from wrap import wrap


def test_no_text():
    assert wrap("  ", 10) == []


def test_first_line():
    assert wrap("one two three", 7)[0] == "one two"


def test_long_word():
    assert wrap("a tremendous day", 4)[:2] == ["a", "tremendous"]


def test_last_line_is_kept():
    assert wrap("one two three four", 10) == ["one two", "three four"]
