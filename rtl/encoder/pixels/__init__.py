"""The hardware of the encoder for pictures."""
