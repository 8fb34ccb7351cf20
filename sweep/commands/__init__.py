"""One file for each thing that a user does, and the command line's options."""
