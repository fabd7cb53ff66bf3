import re

from playwright.sync_api import expect

from compliance import accounts
from compliance.models import Role, Sensitivity
from tests import factories
from tests.oidc import add_identity, running_provider, use_provider
from tests.sign_in import code_for


def test_an_invited_client_reaches_a_restricted_project_through_oidc(page_for, check_accessible, live_server, settings):
    manager = factories.with_second_factor(factories.make_manager())
    project = factories.make_project(manager, sensitivity=Sensitivity.RESTRICTED)
    grant = accounts.invite_to_project(actor=manager, project_id=project.pk, email="new@example.com", role=Role.CLIENT)
    page = page_for()
    page.route(re.compile("^https://"), lambda route: route.abort())  # the provider's page links a style sheet

    def through_the_provider():
        page.get_by_role("link", name="Continue with Example SSO").click()
        page.locator("input[name=sub]").first.fill("newcomer")
        page.locator("input[name=sub]").first.press("Enter")

    with running_provider() as issuer:
        use_provider(settings, issuer, live_server.url)
        add_identity(issuer, "newcomer", grant.user.email, name="New Person")
        page.goto(accounts.invitation_path(grant.user.invitation))
        through_the_provider()
        page.get_by_role("link", name="Set it up").click()
        check_accessible(page)
        page.get_by_label("Code", exact=True).fill(code_for(page.locator(".copy code").inner_text()))
        page.get_by_role("button", name="Turn on").click()
        expect(page.get_by_role("heading", name="Recovery codes")).to_be_visible()
        codes = page.locator(".copy code").inner_text().split()
        page.get_by_role("button", name="Sign out").click()

        through_the_provider()
        page.get_by_label("Code", exact=True).fill(codes[0])
        check_accessible(page)
        page.get_by_role("button", name="Sign in").click()

    expect(page.get_by_role("heading", name=project.name)).to_be_visible()
    expect(page.locator(".watermark")).to_contain_text("New Person")
    page.get_by_role("link", name="Releases", exact=True).click()  # the watermark takes no click
