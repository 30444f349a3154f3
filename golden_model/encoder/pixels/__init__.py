"""The golden model of the encoder for pictures."""
