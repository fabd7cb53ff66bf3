from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe


@login_not_required
@require_safe
@csp_update({"img-src": ["'self'", "data:"]})  # Swagger UI's stylesheet holds its icons
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "jurybox/api_docs.html")
