"""The integer models that define every stage's behaviour."""
