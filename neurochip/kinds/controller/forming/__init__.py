"""The forming controller as users meet it: its design, and its images in words."""
