"""How each kind of figure is drawn. A chart names its datasets and parameters, and holds no data."""
