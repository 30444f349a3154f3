"""The calls, the parts and the design of the filter-bank encoder."""
