"""The adaptive controller as users meet it: the loop, its knowledge in words, and the report."""
