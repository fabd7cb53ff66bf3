import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import bulk
from core.models import Job
from core.tables.writing import csv_cell, csv_lines


@pytest.mark.django_db
def test_inserted_rows_take_the_rest_from_the_sample_and_are_found_among_their_ids():
    names = ["tab\there", "line\nbreak", "back\\slash \\N", "名字"]

    bulk.insert(Job(arguments={"a": 1}), ["name", "attempts"], [(name, len(name)) for name in names])

    jobs = list(Job.objects.order_by("pk"))
    assert [(job.name, job.attempts, job.arguments) for job in jobs] == [(n, len(n), {"a": 1}) for n in names]
    assert set(Job.objects.filter(id__among=[jobs[0].pk, jobs[2].pk])) == {jobs[0], jobs[2]}
    assert not Job.objects.filter(id__among=[]).exists()
    with pytest.raises(ValueError, match="invalid literal"):
        list(Job.objects.filter(id__among=["1) OR (1=1"]))


@given(st.lists(st.none() | st.integers() | st.booleans() | st.text('a,"\r\n=+ 1é'), min_size=2))
def test_a_single_cell_is_written_as_in_a_whole_table(cells):
    [whole] = csv_lines(cells, [])

    assert ",".join(map(csv_cell, cells)) + "\n" == whole
    assert len(next(csv.reader(io.StringIO(whole, newline="")))) == len(cells)
