"""Pure NumPy, SciPy and pandas. No Django."""
