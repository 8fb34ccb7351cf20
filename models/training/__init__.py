"""From one start to one optimum: the kernels, Baum-Welch and descent."""
