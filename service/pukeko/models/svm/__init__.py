"""The support vector machine model, and its kernels."""
