"""Is the agent getting better, and why? Results, trends and regression alerts.

What the apps above use:

    analytics.results.current_result(round) -> Result
        The round's stored results, worked out again first if its judgments have changed. Call it before a release:
        clients of a released round see the last result stored. `result.data` is plain JSON (docs/results.md), with
        `conclusion`, `method_version` and `seed`. It names arms, and no expert.
    analytics.access.visible_results(user, rounds) -> list[Result]
        The latest result of each round that this user may see, in the order of the rounds. A client sees those of
        a released round, and those that a manager shared. `result.is_provisional` tells them apart.
    analytics.access.visible_alerts(user) -> QuerySet[Alert]
        An alert has `round`, `summary`, `raised_at` and `get_absolute_url()`.
    analytics.trends.study_trend(results) -> dict
        The trend over any chosen results of one study, as plain JSON with its own `conclusion`.
    analytics.exhibits.round_exhibits(result.data), trend_exhibits(trend) -> list[Exhibit]
        Charts, as inline SVG, with their tables. Show them with
        `{% include "analytics/exhibits.html" with exhibits=... %}`, which needs no request and holds no link or
        script. Its styles are in css/tokens.css, css/components.css and css/results.css.

The pages `study_results`, `round_results` and `project_board` take an id, and serve managers, auditors and clients.

Events, each with `alert_id`, `round_id` and `project_id`: "alert.raised" when a closing round raises one, and
"alert.shared" when clients can first see it. Anything that reaches a client waits for the second.
"""
