"""The key of a substitution cipher, and whether it solves the cipher."""
