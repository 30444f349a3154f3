"""The models of the encoders, by `type`."""
