"""The levels encoder: its reader, its size and its design."""
