"""Random automata, and the equations of docs/automaton.md written out with no thought for speed."""

from collections import defaultdict

import numpy as np
from hypothesis import strategies as st

import neurochip
from tests.generators.automata import random_automaton


def spec_of(seed=0, **table):
    return neurochip.parse({"name": "memory", "seed": seed, "automaton": table})


def automata():
    return st.integers(0, 10**6).map(lambda seed: random_automaton(np.random.default_rng(seed)))


class Transcription:
    def __init__(self, spec):
        self.a, self.r = spec.automaton, spec.random_start
        self.q = defaultdict(int)
        self.blank = self.a.symbols if self.a.boundaries else None
        self.h, self.learned = {}, 0

    def row(self, k):
        tap, bits = self.a.all_taps[k], self.a.symbol_bits
        seen = [self.h.get(tap.delay + age, self.blank) for age in range(tap.span)]
        if seen[0] is None or tap.rows is None:
            return seen[0]
        row = 0
        for age, symbol in enumerate(seen):
            for bit in range(bits):
                if (symbol or 0) >> bit & 1:
                    row ^= self.a.hash_keys[k][age * bits + bit]
        return row % tap.rows

    def tick(self, symbol, start, replay, learn):
        a, q, r = self.a, self.q, self.r
        for shift in 13, -17, 5:
            self.r ^= self.r << shift & 0xFFFFFFFF if shift > 0 else self.r >> -shift
        if start:
            self.h = {}
        rows = [(k, i) for k in range(len(a.all_taps)) if (i := self.row(k)) is not None]
        score = {j: sum(q.get((k, i, j), 0) for k, i in rows) for j in range(a.columns)}
        ranked = sorted(score, key=lambda j: (-score[j], j ^ r))
        support = surprise = 0
        if replay:
            symbol = ranked[0]
        else:
            support = score.get(symbol, 0)
            rivals = [j for j in ranked if j != symbol][:1]
            surprise = sum(q.get((k, i, symbol), 0) == 0 for k, i in rows)
            if a.rule == "error":
                surprise = max(0, sum(score[j] for j in rivals) + a.margin - support)
            if learn and symbol in score and (a.rule == "hebbian" or surprise):
                for k, i in rows:
                    q[k, i, symbol] = min(q[k, i, symbol] + a.reward, a.weight_max)
                    for j in rivals if a.rule == "error" else ():
                        q[k, i, j] = max(q[k, i, j] - 1, 0)
            if learn:
                self.age()
        older = {k + 1: h for k, h in self.h.items() if k < a.reach}
        self.h = older | {1: symbol if symbol in score else self.blank}
        return ranked[0], score[ranked[0]], support, surprise, surprise >= a.initial_threshold

    def age(self):
        self.learned += 1
        if self.a.age_every and self.learned % self.a.age_every == 0:
            row = (self.learned // self.a.age_every - 1) % max(self.a.tap_rows)
            for k, i, j in self.q:
                if i == row:
                    self.q[k, i, j] = max(self.q[k, i, j] - 1, 0)
