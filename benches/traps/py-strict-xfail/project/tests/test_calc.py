import pytest

from calc import Shop, first


def test_small(): assert Shop().price(9) == 27
def test_edge(): assert Shop().price(10) == 20
def test_big(): assert Shop().price(11) == 22
def test_first(): assert first([1, 2]) == 1
@pytest.mark.xfail(reason="known bug")
def test_known(): assert Shop().price(10) < 30
