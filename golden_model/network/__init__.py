"""The golden model of a network of neurons."""
