"""From films to a network that they train."""
