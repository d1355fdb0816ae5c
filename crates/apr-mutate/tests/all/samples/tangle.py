#!/usr/bin/env python3
# -*- coding: utf-8 -*-
"""Awkward but valid Python."""
from __future__ import annotations

import enum

LIMIT = 3 + 1


class Colour(enum.Enum):
    RED = 1
    BLUE = RED + 1


class Base:
    def add(self, n): return n + 1


class Counter(Base):
    if LIMIT:
        @staticmethod
        def twice(n):
            return n * 2

    def __init__(self):
        self.__total = 0; self.log = []

    def add(self, n):
        """Adds."""
        # The parent first.
        n = super().add(n)
        self.__total += n  # mangled
        self.log.append("""two
  lines é""")
        return self.__total


def evens(n):
    for i in range(n):
        if i % 2 == 0: yield i


def tangle(a, b):
    out = []; counter = Counter()
    def note(x):
        nonlocal a
        a += 1
        out.append(x)
    while b > 0: b -= 2; note(b)
    for i in evens(LIMIT):
        if a < b or i == 2 and a > 1:
            note(counter.add(i))
            continue
        elif a is None: break
        elif(i != 0):
            note(Counter.twice(a) - b
                 + 1)
        else:
            pass
        try:
            note(10 // i)
        except ZeroDivisionError as error:
            note(type(error).__name__)
        # trailing
    return out, counter.log, [colour.value for colour in Colour]
