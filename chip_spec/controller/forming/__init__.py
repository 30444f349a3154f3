"""The controller that forms its own images: its table, grids and plan."""
