from tests.routes.entries import Route


def review(world):
    return [world.review.pk]


ROUTES = {
    "workbench": Route({"expert"}, review),
    "workbench_draft": Route({"expert"}, review),
    "workbench_submit": Route({"expert"}, review, "post"),
    "workbench_trace": Route({"expert"}, lambda world: [world.review.pk, "A"]),
    "api_judgment_form": Route({"expert"}, review),
    "api_draft": Route({"expert"}, review),
    "api_submit": Route({"expert"}, review, "post"),
}
