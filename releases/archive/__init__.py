"""The release format, which docs/releases.md describes. Nothing here imports Django."""
