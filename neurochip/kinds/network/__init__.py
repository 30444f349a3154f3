"""A network's calls, and its parts for the quick estimate."""
