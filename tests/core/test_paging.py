import pytest
from django.urls import reverse

from core.models import Job
from tests import factories


@pytest.fixture
def jobs_page(manager, monkeypatch):
    monkeypatch.setattr("core.admin.paging.PAGES_COUNTED_AHEAD", 1)
    manager.is_superuser = True
    manager.save()
    Job.objects.bulk_create(Job(name="listed", status="failed") for _ in range(150))
    browser = factories.browser_for(manager)
    return lambda **query: browser.get(reverse("admin:core_job_changelist"), {"q": "listed", **query})


def test_a_long_list_is_counted_only_some_pages_ahead(jobs_page):
    page = jobs_page().text
    assert "More than 100 jobs" in page
    assert "Select all 100" not in page


@pytest.mark.parametrize("number", [2, 3])
def test_its_later_pages_can_be_reached_and_know_the_total(jobs_page, number):
    page = jobs_page(p=number).text
    assert "More than" not in page
    assert "Select all 150 jobs" in page
    assert page.count('class="action-select"') == 50


@pytest.mark.parametrize("number", ["4", "-1", "9" * 30])
def test_a_page_that_does_not_exist_leads_back_to_the_list(jobs_page, number):
    assert jobs_page(p=number).status_code == 302
