"""`design monitor`: a spec from normal data alone."""
