"""Running, scoring and exporting a numbered set of curated tasks."""
