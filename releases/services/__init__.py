"""Every write to a release, a bundle or a request for a round."""
