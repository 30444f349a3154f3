"""The `[alarm]` table and its plan."""
