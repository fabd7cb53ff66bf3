"""Safe retries. A POST that repeats an `Idempotency-Key` gets the first answer again, and changes nothing."""

import hashlib
import json
import re
from collections.abc import Callable
from datetime import timedelta

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import QueryDict
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from compliance.access import acting_user
from compliance.models import IdempotencyKey
from core.errors import RuleError
from core.validation import refuse_field

HEADER = "Idempotency-Key"
KEY_PATTERN = r"^[!-~]{1,200}$"
KEPT_FOR = timedelta(hours=24)


def _file_digest(file: UploadedFile) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


def _request_digest(request: Request) -> str:
    """Of the values, not the bytes: a client draws a new multipart boundary for each try."""
    values = dict(request.data.lists()) if isinstance(request.data, QueryDict) else request.data
    text = json.dumps([request.get_full_path(), values], sort_keys=True, default=_file_digest)
    return hashlib.sha256(text.encode()).hexdigest()


def answer_once(request: Request, handle: Callable[[], Response]) -> Response:
    """The key is stored in the transaction that does the work, so a crash keeps both or neither.

    A first try costs one insert. A repeat does the work again, trips over its key or over a rule, and is rolled back.
    That also settles two tries that arrive at once. A refusal is not stored, so its key can be used again.
    """
    key, user = request.headers[HEADER], acting_user(request)
    if not re.fullmatch(KEY_PATTERN, key):
        raise refuse_field(HEADER, "A key is 1 to 200 visible ASCII characters, such as a UUID.")
    digest = _request_digest(request)
    stored = IdempotencyKey.objects.filter(user=user, key=key)
    # Storing a file cannot be rolled back, so an upload looks first.
    earlier = stored.first() if request.FILES else None
    if earlier is None:
        try:
            with transaction.atomic():
                response = handle()
                if response.status_code < 300:
                    body = json.dumps(response.data, cls=JSONEncoder)
                    stored.create(user=user, key=key, request_digest=digest, status=response.status_code, body=body)
                return response
        except Exception:
            if (earlier := stored.first()) is None:
                raise
    if earlier.request_digest != digest:
        raise RuleError(f"This {HEADER} was used for another request. Give each request its own.", code="conflict")
    return Response(json.loads(earlier.body), status=earlier.status, headers={"Idempotent-Replayed": "true"})


def forget_old_keys() -> None:
    IdempotencyKey.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
