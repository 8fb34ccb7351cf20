"""Markov order, grammar depth and the context tree."""
