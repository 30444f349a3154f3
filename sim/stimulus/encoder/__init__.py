"""The stimulus of the encoders, by `type`."""
