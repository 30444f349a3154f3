"""The quantiser: its table and its plan."""
