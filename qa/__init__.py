"""Agreement, adjudication, verdicts and the gate."""
