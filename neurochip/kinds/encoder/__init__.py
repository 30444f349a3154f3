"""The calls of the encoders, by `type`."""
