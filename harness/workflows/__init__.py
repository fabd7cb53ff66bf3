"""Staged workflows, after RAMP (Ouyang et al., arXiv 2605.27492). Nothing here imports Django."""
