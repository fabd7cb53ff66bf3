"""Takes in a client's logs, and keeps the signals of logs and runs up to date."""
