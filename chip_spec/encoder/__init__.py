"""The tables of the encoders, by `type`."""
