"""From good optima to better ones: variants of a model, races among them, and climbs."""
