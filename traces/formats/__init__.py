"""One reader for each agent trace format. No Django."""
