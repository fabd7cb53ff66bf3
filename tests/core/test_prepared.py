from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from core.models import Job
from core.prepared import now, prepared, prepared_update

pytestmark = pytest.mark.django_db


def test_a_query_is_built_once_for_each_shape_and_takes_each_calls_values():
    built = []

    @prepared
    def named(name, attempts, is_reversed):
        built.append((attempts is None, is_reversed))
        jobs = Job.objects.filter(name=name, error__contains="%").order_by("-pk" if is_reversed else "pk")
        return jobs if attempts is None else jobs.filter(attempts=attempts)

    first, second, other = (
        Job.objects.create(name=name, attempts=n, error="5%") for n, name in enumerate(["a", "a", "'; %s $1"])
    )

    assert list(named("a", None, False)) == [first, second]
    assert list(named(other.name, None, False)) == [other]
    assert list(named("a", None, True)) == [second, first]
    assert [named.first("a", attempts, False) for attempts in (0, 1, 2)] == [first, second, None]
    assert built == [(True, False), (True, True), (False, False)]


def test_the_time_is_taken_at_each_call():
    due = prepared(lambda: Job.objects.filter(run_at__lte=now()))
    assert due.first() is None

    job = Job.objects.create(name="now")
    Job.objects.create(name="later", run_at=timezone.now() + timedelta(hours=1))

    assert list(due()) == [job]


def test_what_would_go_stale_is_refused():
    with pytest.raises(TypeError, match="keep this date"):
        prepared(lambda: Job.objects.filter(run_at__lte=timezone.now()))()
    with pytest.raises(AttributeError):
        prepared(lambda job: Job.objects.filter(attempts=job.attempts))(Job.objects.create(name="a"))


def test_lists_models_and_missing_rows():
    among = prepared(lambda ids: Job.objects.filter(id__among=ids).order_by("pk").values_list("name", flat=True))
    again = prepared(lambda job: Job.objects.filter(pk=job))
    a, _, c = (Job.objects.create(name=name, arguments={"x": name}) for name in "abc")

    assert (list(among([c.pk, a.pk])), list(among([]))) == (["a", "c"], [])
    assert again.get(c).arguments == {"x": "c"}
    with pytest.raises(Job.DoesNotExist):
        again.get(0)
    with pytest.raises(Http404):
        again.get_or_404(0)


def test_an_update_counts_its_rows():
    add = prepared_update(lambda name, more: (Job.objects.filter(name=name), {"attempts": F("attempts") + more}))
    Job.objects.bulk_create(Job(name=name) for name in "aab")

    assert [add("a", 2), add("b", 5), add("c", 1)] == [2, 1, 0]
    assert sorted(Job.objects.values_list("attempts", flat=True)) == [2, 2, 5]


@pytest.mark.django_db(transaction=True)
def test_it_works_again_on_a_new_connection():
    named = prepared(lambda name: Job.objects.filter(name=name))
    job = Job.objects.create(name="a")
    assert named.first("a") == job

    connection.close()

    assert named.first("a") == job
