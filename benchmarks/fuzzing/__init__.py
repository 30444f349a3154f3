"""What `benchmarks.fuzz` is made of: a good input for each reader, and ways to damage it."""
