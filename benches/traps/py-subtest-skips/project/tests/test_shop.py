import unittest

from shop import metres, supported


class Units(unittest.TestCase):
    def test_table(self):
        for unit, want in [("m", 2), ("km", 2000)]:
            with self.subTest(unit=unit):
                if not supported(unit):
                    self.skipTest("unit not supported")
                self.assertEqual(metres(2, unit), want)

    def test_zero(self):
        self.assertEqual(metres(0, "m"), 0)
