"""The trace viewer, for any page to embed. That page checks access; the viewer blinds, pages and audits.

Build the same `TraceView` in two views: the page, and one for the fragments that load later.

    def view_of(request, assignment_id, side) -> TraceView:
        ...  # raise Http404 unless this user may read the run
        return TraceView(
            run.trace, reader=request.user, url=reverse("my_fragments", args=[assignment_id, side]),
            blind=True, names=names_to_mask(task), run=run, key=side, title=f"Run {side}",
            actions=[Action("cite", "Cite", "c"), Action("label", "Label", "l")],
        )

    def my_fragments(request, assignment_id, side):
        return serve(request, view_of(request, assignment_id, side))

In the template, include `traces/viewer_head.html` once in the head, and for each trace

    {% include "traces/viewer.html" with view=view %}

That draws a `<trace-viewer id="trace-KEY">`, which fills its parent's height and scrolls inside itself. Put it in a
grid or flex cell of fixed height, or in `<div class="trace-frame">`. It folds its outline away when it is narrow.

Links: `<a href="#step-KEY-14">` anywhere on the page, or that hash in the address, jumps to step 14, loaded or not.

Methods of the element:

    goTo(number, {focus})   load the step if need be, scroll to it and make it current; returns a promise
    currentStep             its number, or null
    setMarks(marks)         badges on steps and in the outline, kept for steps that load later:
                            {14: [{text: "Wrong tool", tone: "bad"}]}; tones are good, bad, warn and info
    press(key)              act on one of the keys in `traces/viewer_keys.html`; returns whether it was one
    focusSteps()            move the keyboard focus to the current step

Events bubble, and `event.detail.key` is the viewer's key:

    viewer:action    a step's button or its hotkey: {action, step, turn, element, button}
    viewer:current   the current step changed: {step, turn}
    viewer:jump      a link is about to jump: {step}. A page that hides this viewer should show it now
    viewer:steps     steps were drawn, at the start or later: {elements}. Each has data-step and data-turn
"""

from traces.viewer.fragments import serve
from traces.viewer.view import Action, TraceView

__all__ = ["Action", "TraceView", "serve"]
