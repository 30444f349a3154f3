"""The models of the zero-crossing encoder."""
