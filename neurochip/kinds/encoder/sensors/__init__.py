"""The sensors as users meet them."""
