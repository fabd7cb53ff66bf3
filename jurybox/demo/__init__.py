"""A simulated installation, made from a fixed seed by driving the real services."""
