"""The comparison of several texts."""
