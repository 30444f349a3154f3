"""The calls and the parts of the zero-crossing encoder."""
