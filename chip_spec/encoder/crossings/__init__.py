"""The table and plan of the zero-crossing encoder."""
