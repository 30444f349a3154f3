"""The `[automaton]` table and its plan."""
