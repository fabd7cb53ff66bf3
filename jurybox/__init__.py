"""Settings, URLs, the command line, the demo, and pages that span apps."""

__version__ = "0.1.0"
