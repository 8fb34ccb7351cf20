"""What to fit: plans as generators, and jobs as pure functions. None of it needs Ray."""
