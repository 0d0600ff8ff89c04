"""What can be read from one evaluation: curves, costs, residuals, its rows and its report."""
