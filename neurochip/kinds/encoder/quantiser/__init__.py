"""Streams of numbers, as the quantiser takes them."""
