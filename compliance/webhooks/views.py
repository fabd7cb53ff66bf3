from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from compliance.access import acting_user, visible_projects
from compliance.models import Delivery, Project, User, Webhook
from compliance.webhooks import managing
from core.errors import RuleError
from core.forms import refusals_shown_on

PAGE_ROWS = 25


class WebhookForm(forms.Form):
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    url = forms.CharField(
        label="Address",
        max_length=1000,
        widget=forms.URLInput({"placeholder": "https://example.com/hooks/jurybox"}),
        help_text="It must use https and be public, unless the operator allows its network.",
    )
    events = forms.MultipleChoiceField(
        choices=Webhook.Event.choices, initial=Webhook.Event.values, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["project"].queryset = visible_projects(user, *managing.ROLES).order_by("name")  # type: ignore[attr-defined]


def webhook_list(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    if not visible_projects(user, *managing.ROLES).exists():
        raise Http404
    form = WebhookForm(user, request.POST or None, initial={"project": request.GET.get("project")})
    if form.is_valid():
        with refusals_shown_on(form):
            project = form.cleaned_data.pop("project")
            return _webhook_page(request, *managing.add_webhook(actor=user, project_id=project.pk, **form.cleaned_data))
    latest = Delivery.objects.filter(webhook=OuterRef("pk")).order_by("-created_at").values("status")[:1]
    webhooks = managing.visible_webhooks(user).annotate(last_status=Subquery(latest)).order_by("project__name", "pk")
    return render(request, "compliance/webhooks.html", {"form": form, "webhooks": webhooks})


def _webhook_page(request: HttpRequest, webhook: Webhook, secret: str = "") -> HttpResponse:
    page = Paginator(webhook.deliveries.order_by("-created_at"), PAGE_ROWS).get_page(request.GET.get("page"))
    for delivery in page:
        for attempt in delivery.tries:
            attempt["at"] = datetime.fromisoformat(attempt["at"])
    return render(request, "compliance/webhook.html", {"webhook": webhook, "secret": secret, "page": page})


def webhook(request: HttpRequest, webhook_id: int) -> HttpResponse:
    user = acting_user(request)
    found, action = managing.access_webhook(user, webhook_id), request.POST.get("do")
    this: dict[str, Any] = {"actor": user, "webhook_id": webhook_id}
    try:
        if action == "replace_secret":
            return _webhook_page(request, found, managing.replace_secret(**this))
        if action == "remove":
            managing.remove_webhook(**this)
            messages.success(request, "The webhook is removed.")
            return redirect("webhooks")
        if action == "test":
            managing.send_test(**this)
        elif action in ("pause", "resume"):
            managing.switch_webhook(**this, is_active=action == "resume")
        else:
            return _webhook_page(request, found)
    except RuleError as refusal:
        messages.error(request, refusal.message)
    return redirect("webhook", webhook_id)


@require_POST
def send_again(request: HttpRequest, webhook_id: int, delivery_id: UUID) -> HttpResponse:
    managing.send_again(actor=acting_user(request), webhook_id=webhook_id, delivery_id=delivery_id)
    return redirect("webhook", webhook_id)
