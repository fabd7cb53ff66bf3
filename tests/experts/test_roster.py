import io
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from compliance.models import Invitation, Sensitivity
from core.errors import RuleError
from experts.models import Expert
from experts.roster import MAX_PEOPLE, invite_all, read_roster
from tests.factories import browser_for, make_expert

CLEAN = (
    "email,name,stacks,years,tier,clearance,time zone,hours a week,away until\n"
    'ada@example.org,Ada Oak,"Python, Go",9,4,confidential,Europe/Berlin,20,2031-03-14\n'
    "nan@example.org,Nan,C and C++,2,,,,,\n"
)
AS_TYPED = (
    "Our panel;;;;;;;;\r\n\r\n"
    "E-Mail Address;Full Name;Skills;Years of experience;Tier;Clearance;Timezone;Hours per week;Away_until\r\n"
    " Ada Oak <ADA@Example.org> ;;python / GO;9+ years;4.0;Confidential;europe/berlin;20 h;14 Mar 2031\r\n"
    ";;;;;;;;\r\n"
    "mailto:nan@example.org;Nan;c++;2;N/A;-;;Full-time;\r\n"
)


def read(text):
    return read_roster(io.BytesIO(text.encode()))


def preview(browser, text):
    return browser.post(reverse("invite_experts"), {"file": SimpleUploadedFile("a.csv", text.encode()), "start": "nda"})


def test_a_preview_stores_nothing_and_confirming_twice_invites_once(manager, letters):
    browser = browser_for(manager)
    previewed = preview(browser, CLEAN).context["previewed"]
    assert not Expert.objects.exists()
    for told in ("2 invited", "0 invited"):
        assert told in browser.post(reverse("invite_experts"), {"previewed": previewed}, follow=True).text

    ada = Expert.objects.get(user__email="ada@example.org")
    assert (ada.status, ada.clearance, ada.years_of_experience) == ("nda", Sensitivity.CONFIDENTIAL, 9)
    assert (ada.user.time_zone, ada.hours_a_week, ada.away_until) == ("Europe/Berlin", 20, date(2031, 3, 14))
    assert {str(tier) for tier in ada.tiers.current()} == {"Tier 4 in Python", "Tier 4 in Go"}
    assert [move.made_by for move in ada.moves.all()] == [manager]
    assert sorted(letter.to[0] for letter in letters()) == ["ada@example.org", "nan@example.org"]
    assert "0 to invite, 2 already here" in preview(browser, CLEAN).text


def test_a_file_as_people_type_or_save_it_reads_like_the_clean_one(db):
    book, file = Workbook(), io.BytesIO()
    book.active.append(CLEAN.splitlines()[0].split(","))
    ada = ["ada@example.org", "Ada Oak", "Python\nGo", 9.0, 4, "confidential", "Europe/Berlin", 20, date(2031, 3, 14)]
    book.active.append(ada)
    book.active.append(["nan@example.org", "Nan", "C and C++", 2])
    book.save(file)
    file.seek(0)
    assert [person.name for person in read(CLEAN).new] == ["Ada Oak", "Nan"]
    assert read("\ufeff" + AS_TYPED) == read_roster(file) == read(CLEAN)


@pytest.mark.parametrize(
    ("clean", "bad", "problem"),
    [
        ("ada@example.org", "ada@example.org bo@example.org", "not one e-mail address"),
        ("Python, Go", "Python, Cobol", "is not a stack"),
        ("Python, Go", "", "a tier needs a stack"),
        (",9,", ",2.5,", "whole number"),
        (",4,", ",6,", "not from 1 to 5"),
        ("confidential", "secret", "not internal, confidential or restricted"),
        ("Europe/Berlin", "CST", "not a time zone name"),
        ("2031-03-14", "03/04/2031", "03/04/2031"),
        ("ada@", "nan@", "with other details"),
    ],
)
def test_a_bad_cell_is_named_with_its_line(db, clean, bad, problem):
    (error,) = read(CLEAN.replace(clean, bad)).errors
    assert problem in error
    assert "line 2" in error.lower()


def test_one_bad_row_stops_the_whole_file(manager):
    page = preview(browser_for(manager), CLEAN + "<b>nobody</b>,,,99\n")
    assert "2 problems" in page.text
    assert "<b>nobody" not in page.text
    assert 'name="previewed"' not in page.text
    with pytest.raises(RuleError, match=r"Nobody was invited.*is you"):
        invite_all(actor=manager, people=read(f"{CLEAN}{manager.email},Me,Go,1,5\n").new)
    assert not Invitation.objects.exists()


def test_an_expert_who_is_here_stays_as_they_are(manager):
    expert = make_expert(tier=1)
    people = read("email,stacks,tier\nnew@example.org,Python,5\n").new
    expert.user.email = "new@example.org"
    expert.user.save()
    assert invite_all(actor=manager, people=people) == 0
    assert expert.tiers.get().level == 1


@pytest.mark.parametrize(
    ("text", "problem"),
    [("email\n", "no people"), ("name\nAda\n", "email"), ("email\n" + "a@example.org\n" * (MAX_PEOPLE + 1), "2,000")],
    ids=["empty", "no addresses", "too long"],
)
def test_a_file_that_is_no_roster_is_refused(db, text, problem):
    with pytest.raises(RuleError, match=problem):
        read(text)


@settings(max_examples=60)
@given(st.integers(0, len(CLEAN)), st.integers(0, 5), st.text('",;\n\0 <>@/+-.e9½²王', max_size=4))
def test_a_mangled_file_is_read_or_refused_and_never_crashes(db, start, length, noise):
    try:
        roster = read(CLEAN[:start] + noise + CLEAN[start + length :])
    except RuleError as refusal:
        assert refusal.message
    else:
        assert roster.errors or all("@" in person.email and "\0" not in person.name for person in roster.new)


def test_the_command_previews_then_invites(manager, tmp_path, capsys):
    path = tmp_path / "panel.csv"
    path.write_text(CLEAN)
    call_command("invite_experts", path)
    assert "ada@example.org,Ada Oak" in capsys.readouterr().out
    with pytest.raises(CommandError, match="No manager"):
        call_command("invite_experts", path, by="nobody@example.org")
    assert not Expert.objects.exists()
    call_command("invite_experts", path, by=manager.email, start_at="exam")
    assert Expert.objects.filter(status="exam").count() == 2
