"""The support vector machine form, and its kernels."""
