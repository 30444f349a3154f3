"""Parts that every kind of stage uses."""
