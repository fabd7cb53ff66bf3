"""One module for each format. A module with a `FORMAT` in this folder is found without being listed anywhere."""
