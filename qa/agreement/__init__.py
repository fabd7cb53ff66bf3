"""A round's statistics. These modules load pandas and SciPy, so only the gate's run imports them."""
