"""The table and plan of the filter-bank encoder."""
