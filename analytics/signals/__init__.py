"""Behaviour signals of one trace, as docs/signals.md defines them. No Django.

`analytics.signals.mining.mine(trace)` gives `Findings`: the scores, each reaction's label, and facts about each
agent turn. For a stored trace, `Findings.from_json(mined.detail.data)` gives the same without reading the trace.
"""
