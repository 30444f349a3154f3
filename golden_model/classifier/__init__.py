"""The golden model of the classifier."""
