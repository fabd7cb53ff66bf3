"""Dataset builds and the client portal."""
