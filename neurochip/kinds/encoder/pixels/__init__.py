"""Reading pictures, and designing a classifier for them."""
