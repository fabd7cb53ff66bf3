"""Each subject has its own module; this one gathers them for Django."""
