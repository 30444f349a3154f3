"""The `[classifier]` table and its plan."""
