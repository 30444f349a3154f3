"""The alarm after an automaton: its table and its plan."""
