"""Sensors: the level of each of a plant's measurements."""
