"""The `[network]` table and its plans."""
