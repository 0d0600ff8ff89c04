"""RIPPER (Cohen, 1995)."""
