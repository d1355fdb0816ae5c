from shop import pages


def test_default_page_holds_ten():
    assert [len(p) for p in pages(list(range(25)))] == [10, 10, 5]

def test_explicit_size():
    assert pages([1, 2, 3], 2) == [[1, 2], [3]]

def test_empty():
    assert pages([]) == []
