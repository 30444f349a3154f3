"""A monitor: the calls of a chip that ends in an alarm, and its design from data."""
