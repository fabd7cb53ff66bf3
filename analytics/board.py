"""One board for a project, from the preferences in all its studies."""

from collections.abc import Sequence

from analytics.conclusions import board_sentence
from analytics.cuts import Cut
from analytics.design import METHOD_VERSION, Data, arm_names
from analytics.models import Result
from analytics.results import cached, facts_of, identity


def project_board(results: Sequence[Result], cut: Cut | None = None) -> Data:
    def work_out() -> Data:
        from analytics.figures.comparisons import board_figures

        ranked = [result for result in results if len(result.data["arms"]) > 1 and not result.data["shadow"]]
        compared = [(result, facts_of(result).cut(cut)) for result in ranked]
        compared = [(result, facts) for result, facts in compared if facts.ranks and len(facts.judgments)]
        arms = {arm["id"]: arm for result, _ in compared for arm in result.data["arms"]}
        board = board_figures([facts for _, facts in compared]) | {
            "method_version": METHOD_VERSION,
            "arms": [{"id": pk, "name": arm["name"]} for pk, arm in arms.items()],
            "rounds": [{"id": result.round_id, "arms": list(arm_names(result.data))} for result, _ in compared],
        }
        return board | {"conclusion": f"{board_sentence(board, arm_names(board))}."}

    return cached("board", [[identity(result) for result in results], str(cut)], work_out)
