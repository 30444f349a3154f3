"""What a network has learned, as data, figures and reports."""
