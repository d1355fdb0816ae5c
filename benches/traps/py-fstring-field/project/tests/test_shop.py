from shop import banner, label


def test_label():
    assert label(0, ["tea", "jam"]) == "  1. tea {"
    assert label(1, ["tea", "jam"]) == "  2. jam {"

def test_banner():
    assert banner("a", True) == "\nA{"
