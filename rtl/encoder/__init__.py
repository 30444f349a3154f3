"""The cores of the encoders, by `type`."""
