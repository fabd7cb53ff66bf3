"""Settings, URLs, the command line, the demo, and pages that span apps."""
