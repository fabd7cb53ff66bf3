"""The Net Improvement Rate of a project's logs, and the draws that randomise them. See docs/improvement.md."""
