"""The models of the filter-bank encoder."""
