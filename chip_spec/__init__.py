"""The chip description: validated once, frozen, and shared by the model and the RTL."""
