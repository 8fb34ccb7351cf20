"""The vector language that the kernels are written in. It knows no hidden Markov model."""
