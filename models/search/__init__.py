"""From many optima to the best one: starts, islands, moves, races, and the table of methods."""
