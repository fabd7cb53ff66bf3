"""Writes a trace as ATIF, the Agent Trajectory Interchange Format. One of our steps is one ATIF step."""

from dataclasses import asdict
from typing import Any

from traces.formats.model import Step, StepKind, ToolCall, Trace, Usage

SCHEMA_VERSION = "ATIF-v1.7"
NAMESPACE = "jurybox"  # the key in `extra` for what ATIF has no field for
SOURCES = {StepKind.USER: "user", StepKind.SYSTEM: "system"}


def to_atif(trace: Trace) -> dict[str, Any]:
    steps = [_step(position, step) for position, step in enumerate(trace.steps, 1)]
    facts = _known(
        format=trace.format,
        harness=trace.harness,
        harness_version=trace.harness_version,
        models=list(trace.models),
        human_turns=trace.human_turns,
        tool_calls=trace.tool_calls,
        failed_tool_calls=trace.failed_tool_calls,
        tool_names=trace.tool_names and list(trace.tool_names),
        skipped_records=dict(trace.skipped_records),
        warnings=list(trace.warnings),
    )
    return _known(
        schema_version=SCHEMA_VERSION,
        session_id=trace.session_id,
        agent=_known(
            name=trace.harness or "unknown",
            version=trace.harness_version or "unknown",
            model_name=next((step.model for step in trace.steps if step.model), next(iter(trace.models), None)),
        ),
        steps=steps or [{"step_id": 1, "source": "system", "message": ""}],  # ATIF requires a step
        final_metrics={f"total_{key}": value for key, value in _metrics(trace.usage).items()} or None,
        extra={NAMESPACE: facts},
    )


def _step(position: int, step: Step) -> dict[str, Any]:
    source = SOURCES.get(step.kind, "agent")
    facts = _known(
        number=step.number,
        turn=step.turn,
        kind=step.kind.value,
        origin=step.origin.value if step.origin else None,
        source=step.source,
    )
    written = _known(
        step_id=position,
        timestamp=step.time.isoformat() if step.time else None,
        source=source,
        message="" if step.kind is StepKind.REASONING else step.text,
        reasoning_content=step.text if step.kind is StepKind.REASONING else None,
    )
    if source == "agent":
        written |= _known(model_name=step.model, metrics=_metrics(step.usage) or None)
    else:  # ATIF allows these on agent steps only
        facts |= _known(model_name=step.model, metrics=_metrics(step.usage) or None)
    if call := step.tool:
        call_id = call.call_id or f"step-{step.number}"
        written["tool_calls"] = [{"tool_call_id": call_id, "function_name": call.name, "arguments": call.arguments}]
        if call.output is not None:
            written["observation"] = {"results": [{"source_call_id": call_id, "content": call.output}]}
        facts["tool"] = _tool_facts(call)
    return written | {"extra": {NAMESPACE: facts}}


def _tool_facts(call: ToolCall) -> dict[str, Any]:
    return _known(
        kind=call.kind.value,
        call_id=call.call_id,
        subject=call.subject or None,
        paths=list(call.paths) or None,
        diff=call.diff or None,
        status=call.status.value,
        exit_code=call.exit_code,
        seconds=call.seconds,
    )


def _metrics(usage: Usage | None) -> dict[str, Any]:
    names = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens"}
    return {names.get(key, key): value for key, value in _known(**asdict(usage)).items()} if usage else {}


def _known(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
