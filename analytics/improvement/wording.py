"""A board's conclusion and its failed checks, in plain words."""

from collections.abc import Iterator, Mapping

from analytics.design import Data
from analytics.improvement.question import Method
from analytics.signals.definitions import HEADLINE_SIGNALS, Signal
from analytics.wording import counted, listed, mid_sentence, with_interval

POINTS = "{:+.1f}"


def in_words(figures: Data, names: Mapping[int, str]) -> Data:
    """The figures, with the arms' names, `conclusion` and `warnings`."""
    board = figures | {"arms": [{"name": names[arm["id"]]} | arm for arm in figures["arms"]]}
    arm_warnings = (warning for arm in board["arms"] for warning in _arm_warnings(arm))
    found = [*arm_warnings, *_signal_warnings(board, names), *_board_warnings(board)] if board["arms"] else []
    warnings = [{"check": check, "text": text} for check, text in found]
    return board | {"conclusion": _conclusion(board, names), "warnings": warnings}


def lead_of(difference: Data) -> int:
    """1 or -1 when the interval lies on that side of zero, and otherwise 0."""
    return 0 if difference["low"] is None else (difference["low"] > 0) - (difference["high"] < 0)


def _conclusion(board: Data, names: Mapping[int, str]) -> str:
    if not board["logs"]:
        return "There are no such logs to compare."
    if len(board["arms"]) == 1:
        return f"All these logs are of {board['arms'][0]['name']}, and a board takes two arms."
    ranked = [arm for arm in board["arms"] if arm["rank"]]
    if not ranked:
        return "These logs cannot rank the arms yet. The checks say why."
    first, is_adjusted = ranked[0], board["method"] == Method.ADJUSTED
    leads = {pair["other"]: lead_of(pair["difference"]) for pair in board["differences"] if pair["arm"] == first["id"]}
    beaten, close = ([arm["name"] for arm in ranked[1:] if leads[arm["id"]] == lead] for lead in (1, 0))
    if ranked[-1]["rank"] == 1:
        sentences = ["The arms scored the same."]
    else:
        opening = "After adjustment, " * is_adjusted
        rate = with_interval(first["improvement"], POINTS, " points")
        verdicts = [f"is ahead of {listed(beaten)}"] * bool(beaten)
        verdicts += [f"cannot yet be told apart from {listed(close)}"] * bool(close)
        sentences = [f"{opening}{first['name']} comes first, at {rate}.", f"It {', but '.join(verdicts)}."]
    if is_adjusted and any(arm["rank"] != arm["raw_rank"] for arm in ranked):
        raw_order = [arm["name"] for arm in sorted(ranked, key=lambda arm: arm["raw_rank"])]
        sentences.append(f"Raw means give another order: {', then '.join(raw_order)}.")
    return " ".join(sentences)


def _arm_warnings(arm: Data) -> Iterator[tuple[str, str]]:
    from stats.improvement import overlap

    name, checks = arm["name"], arm["checks"]
    failed = checks["failed"]
    if not checks["logs"]:
        yield "effective_logs", f"{name} is not ranked: it has no logs here."
        return
    if "effective_logs" in failed:
        worth = f"its {counted(checks['logs'], 'log')} would count as {int(checks['effective_logs'])} once weighted"
        yield "effective_logs", f"{name} is not ranked: {worth}, and it takes {overlap.FEWEST_EFFECTIVE_SESSIONS}."
    elif "support" in failed:
        rare = f"{checks['unsupported']:.0%} of the work is of a kind, or from a time, that it almost never got"
        yield "support", f"{name} is not ranked: {rare}. Compare fewer arms, or dates when all were in use."
    if not arm["rank"]:
        return
    if "users" in failed:
        users = counted(checks["users"], "known user")
        yield "users", f"{name} is provisional: it has {users}, and it takes {overlap.FEWEST_USERS}."
    if "dominance" in failed:
        yield "dominance", f"One user carries {checks['dominance']:.0%} of the weight of {name}."
    if "balance" in failed:
        gap, side = abs(checks["imbalance"]), "above" if checks["imbalance"] > 0 else "below"
        mix = f"“{checks['least_balanced']}” is {gap:.2f} standard deviations {side} the average"
        by_chance = " With so few logs, chance can do that." * (gap * checks["effective_logs"] ** 0.5 < 2.5)
        yield "balance", f"Even when weighted, {name} got another mix of work: {mix}.{by_chance}"


def _signal_warnings(board: Data, names: Mapping[int, str]) -> Iterator[tuple[str, str]]:
    ranked = {arm["id"] for arm in board["arms"] if arm["rank"]}
    for row in board["signals"]:
        signal = Signal(row["signal"])
        if row["failing_arms"] and signal in HEADLINE_SIGNALS:
            arms = listed([names[arm] for arm in row["failing_arms"]])
            why = f"it is scored in too few comparable logs of {arms}"
            yield "signal_dropped", f"{signal.label} is left out of every arm's headline: {why}."
        elif row["is_unevenly_scored"] and ranked and not row["failing_arms"] and row["is_in_headline"]:
            shares = sorted((arm["scored_share"], names[arm["id"]]) for arm in row["arms"] if arm["id"] in ranked)
            ends = " and ".join(f"{share:.0%} for {name}" for share, name in (shares[0], shares[-1]))
            label = mid_sentence(signal.label)
            yield "scored_share", f"The share of logs scored on {label} is {ends}. The silent ones could shift it."


def _board_warnings(board: Data) -> Iterator[tuple[str, str]]:
    from stats.improvement import overlap
    from stats.improvement.sessions import FEWEST_USERS_TO_CLUSTER

    returned = sorted((a["draws"]["with_log"] / a["draws"]["drawn"], a["name"]) for a in board["arms"] if a["draws"])
    if returned and returned[-1][0] - returned[0][0] > overlap.MOST_SCORED_GAP:
        ends = " and ".join(f"{share:.0%} for {name}" for share, name in (returned[0], returned[-1]))
        yield "missing_logs", f"The share of draws that have a log is {ends}. Upload every log, also of a failure."
    if board["clustered_by"] == "day":
        few = f"Fewer than {FEWEST_USERS_TO_CLUSTER} users are known"
        yield "few_users", f"{few}, so intervals are clustered by day, and the result describes these users only."
    elif unknown := board["logs_without_user"]:
        yield "unknown_users", f"Logs that name no user are clustered by day. Here that is {unknown:,} of them."
    if len(board["arms"]) == 1:
        yield "one_arm", "There is no second arm to compare with."
    if left_out := board["logs_left_out"]:
        why = "from times when other arms were drawn" if board["method"] == Method.RANDOMISED else "of the rarest arms"
        yield "left_out", f"The board leaves out {counted(left_out, 'log')} {why}. Choose the arms to see others."
    if len(board["classifier_versions"]) > 1 or len(board["definitions_versions"]) > 1:
        yield "mixed_versions", "These logs were not all mined with the same classifier and definitions."
