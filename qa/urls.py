from django.urls import path

from qa.views import exam, feedback, gold, policy, quality, queue, ruling, scorecard

urlpatterns = [
    path("admin/rounds/<int:round_id>/quality/", quality.round_quality, name="round_quality"),
    path("admin/rounds/<int:round_id>/quality/run/", quality.run_gate, name="run_gate"),
    path("admin/gate-results/<int:result_id>/seats/", quality.open_seats, name="open_gate_seats"),
    path("admin/gate-results/<int:result_id>/waive/", quality.waive_checks, name="waive_checks"),
    path("admin/rulings/<int:task_id>/", ruling.rule_on_task, name="rule_on_task"),
    path("admin/gate-policy/<int:project_id>/", policy.gate_policy, name="gate_policy"),
    path("admin/review/", queue.review_queue, name="review_queue"),
    path("admin/review/draw/", queue.draw_spot_checks, name="draw_spot_checks"),
    path("admin/review/judgments/<int:judgment_id>/", queue.check_judgment, name="check_judgment"),
    path("admin/scorecards/<int:expert_id>/", scorecard.expert_scorecard, name="scorecard"),
    path("admin/scorecards/<int:expert_id>/exclude/", scorecard.exclude_work, name="exclude_work"),
    path("admin/gold/promote/", gold.gold_candidates, name="gold_candidates"),
    path("admin/gold/write/", gold.write_gold, name="write_gold"),
    path("admin/gold/answer/<int:task_id>/", gold.gold_answer, name="gold_answer"),
    path("admin/exam/add/", exam.add_exam_item, name="add_exam_item"),
    path("admin/exam/<int:item_id>/", exam.exam_item_answer, name="exam_item_answer"),
    path("admin/exam/<int:item_id>/trace/", exam.exam_item_trace, name="exam_item_trace"),
    path("expert/exam/", exam.exam, name="exam"),
    path("expert/exam/start/", exam.start_exam, name="start_exam"),
    path("expert/exam/practice/<int:task_id>/", exam.practise, name="practise"),
    path("expert/feedback/", feedback.feedback, name="feedback"),
    path("expert/feedback/<int:check_id>/appeal/", feedback.appeal, name="appeal_check"),
]
