"""The `[controller]` and `[environment]` tables, and the controller's plan."""
