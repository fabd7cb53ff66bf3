"""Net Improvement Rate: how far each arm's mean outcome lies above the average arm's, had all done the same work."""

from stats.improvement.board import Board, Comparison, Signal, Standing, net_improvement
from stats.improvement.overlap import Overlap
from stats.improvement.sessions import Sessions

__all__ = ["Board", "Comparison", "Overlap", "Sessions", "Signal", "Standing", "net_improvement"]
