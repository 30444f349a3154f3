"""The table and plan of the encoder for pictures."""
