"""Variants of a model: the `edits` themselves, and which to draw where states are `free` or `constrained`."""
