"""From a normalised trace to its findings."""

from collections.abc import Mapping, Sequence

from analytics.reactions import Classifier, Label, Prediction, default_classifier
from analytics.signals.conversation import Exchange, exchanges_of, reaction_steps
from analytics.signals.definitions import Signal
from analytics.signals.feedback import FEEDBACK_SIGNALS, feedback_scores, read_reaction, steering_costs
from analytics.signals.findings import AgentTurn, CallClass, Ending, Findings, unscored
from analytics.signals.hallucination import no_tool_hallucination
from analytics.signals.shell import shell_findings
from traces.formats.model import Origin, Status, ToolKind, Trace
from traces.formats.values import total

Predictions = Mapping[int, Prediction]  # by step number
_NOT_RUN = (Status.ERROR, Status.REJECTED, Status.CANCELLED)


def predict_labels(traces: Sequence[Trace], classifier: Classifier) -> list[Predictions]:
    """For each trace, with one call to the classifier for all."""
    steps = [reaction_steps(trace) for trace in traces]
    texts = [step.text for reactions in steps for step in reactions]
    predictions = iter(classifier.predict(texts) if texts else [])
    return [{step.number: next(predictions) for step in reactions} for reactions in steps]


def mine(
    trace: Trace,
    predictions: Predictions | None = None,
    *,
    corrections: Mapping[int, Label] | None = None,
    ending: Ending = Ending.UNKNOWN,
) -> Findings:
    """Without `predictions`, the default classifier labels the reactions. `corrections` are people's labels."""
    if predictions is None:
        [predictions] = predict_labels([trace], default_classifier())
    exchanges, corrections = exchanges_of(trace), corrections or {}
    answers = [
        [read_reaction(step, predictions[step.number], corrections.get(step.number)) for step in exchange.reactions]
        for exchange in exchanges
    ]
    shell_calls, scores = shell_findings(trace)
    scores[Signal.NO_TOOL_HALLUCINATION] = no_tool_hallucination(trace)
    if trace.human_turns is None:
        scores |= dict.fromkeys(FEEDBACK_SIGNALS, unscored("This log does not show which messages a person typed."))
    else:
        scores |= feedback_scores(answers, ending)
    classes = {call.step: call.kind for call in shell_calls}
    return Findings(
        {signal: scores[signal] for signal in Signal},
        [reaction for answer in answers for reaction in answer],
        shell_calls,
        [_turn(exchange, cost, classes) for exchange, cost in zip(exchanges, steering_costs(answers), strict=True)],
    )


def _turn(exchange: Exchange, steering_cost: float | None, classes: Mapping[int, CallClass]) -> AgentTurn:
    steps = exchange.actions
    calls = [step.tool for step in steps if step.tool]
    sorted_calls = [classes.get(step.number) for step in steps]
    usages = [step.usage for step in steps if step.usage]
    start = exchange.prompt.time if exchange.prompt else None
    end = max((step.time for step in steps if step.time), default=None)
    was_cut = exchange.was_stopped or (bool(exchange.reactions) and exchange.reactions[0].origin is Origin.ASIDE)
    return AgentTurn(
        first_step=steps[0].number,
        last_step=steps[-1].number,
        reactions=[step.number for step in exchange.reactions],
        steering_cost=steering_cost,
        changed_files=any(call.kind is ToolKind.EDIT and call.status not in _NOT_RUN for call in calls),
        handed_back=not was_cut,
        was_interrupted=exchange.was_stopped or any(call.status is Status.REJECTED for call in calls),
        clean_calls=sorted_calls.count(CallClass.CLEAN),
        failed_calls=sorted_calls.count(CallClass.FAILURE),
        # Equal times mean that the format stamps a whole turn at once.
        seconds=(end - start).total_seconds() if start and end and end > start else None,
        input_tokens=total(*(usage.input_tokens for usage in usages)),
        output_tokens=total(*(usage.output_tokens for usage in usages)),
        cost_usd=total(*(usage.cost_usd for usage in usages)),
    )
