"""The review page's server, without a browser."""

import html
import re
import socket

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from outsift import audit
from outsift.api import open_review
from outsift.cli import main
from outsift.service.guard import same_origin_only
from outsift.service.review import finding
from outsift.service.review.app import ReviewSite
from tests.e2e.serving import eventually
from tests.tables import blobs

HERE = "http://127.0.0.1:9"
FRAME = blobs(120, noise=0.05, width=50)[0].round(1)
FRAME = FRAME.assign(
    ref=[f"R{119 - i}" for i in range(120)], town=["Åre", "Are North", "a.e", "x" * 900] * 30
)


def site_of(folder):
    site = ReviewSite(open_review(folder), folder)
    client = TestClient(same_origin_only(site.app, 9), f"{HERE}/{site.token}/", follow_redirects=False)
    return site, client


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    FRAME.to_csv(folder / "table.csv", index=False)
    return site_of(audit(folder / "table.csv", "label", id="ref", evaluate=False).save(folder / "out"))


def listed(client, **search):
    return [int(row) for row in re.findall(r'data-row="(\d+)"', client.post("list", json=search).json())]


def test_every_address_needs_the_token_this_host_and_this_origin(served):
    site, client = served
    for route in site.app.routes[1:]:
        method, name = min(route.methods), route.path.removeprefix("/{token}/")
        for token in (site.token[:-1], site.ticket, "é"):
            assert client.request(method, f"{HERE}/{token}/{name}", json={}).status_code == 403
        for headers in ({"Host": "127.0.0.1:10"}, {"Origin": "http://127.0.0.1:10"}, {"Origin": "null"}):
            assert client.request(method, name, json={}, headers=headers).status_code == 403
    for path in (f"{HERE}/", f"{HERE}/report", "summary.json", "report/..%2Ftable.csv", "..%2Ftable.csv"):
        reply = client.get(path)
        assert reply.status_code == 403 and site.token not in reply.text
    assert [client.get(name).status_code for name in ("", "report")] == [200, 200]


def test_the_link_for_the_browsers_command_line_works_once(served):
    site, client = served
    link = f"{HERE}/{site.ticket}"
    assert client.get(link).headers["location"] == f"/{site.token}/"
    assert client.get(link).status_code == 403


@pytest.mark.parametrize(
    "move",
    [
        {"changes": [{"row": 1, "was": "", "now": "keep"}, {"row": 120, "was": "", "now": "keep"}]},
        {"changes": [{"row": 1, "was": "", "now": "keep"}, {"row": 2, "was": "", "now": "2"}]},
        {"changes": [{"row": 120, "was": "keep", "now": "remove"}]},
        {"changes": [{"row": 1, "was": "", "now": "burn"}]},
        {"show": -1},
        "keep",
    ],
)
def test_a_bad_move_is_refused_whole(served, move):
    _, client = served
    assert client.post("move", json=move).status_code == 400
    assert listed(client, among="answered") == []


@given(st.text("areÅ.x1R-2 ", max_size=4))
@example("north ARE")
def test_a_search_finds_the_rows_that_hold_every_word(served, text):
    lines = [" ".join(map(str, row)).lower() for row in FRAME.to_numpy()]
    expected = {row for row, line in enumerate(lines) if all(word in line for word in text.lower().split())}
    found = {row for page in range(3) for row in listed(served[1], text=text, page=page)}
    assert found - expected <= ({int(text) - 1} if text.strip().isdecimal() else set()) and expected <= found


@pytest.mark.parametrize(("text", "row"), [("1", 0), ("Row 12", 11), ("r1", 118), ("id R10", 109)])
def test_an_exact_row_number_or_id_comes_first(served, text, row):
    assert listed(served[1], text=text)[0] == row


def test_a_column_can_be_named_and_too_many_rows_are_not_answered_at_once(served, monkeypatch):
    _, client = served
    assert sorted(listed(client, text="Town = åre")) == list(range(0, 120, 4))
    assert listed(client, text="town = are") == []
    monkeypatch.setattr(finding, "MAX_AT_ONCE", 100)
    assert len(client.post("everything", json={"text": "label=yes"}).json()) == np.sum(FRAME.label == "yes")
    assert "Narrow the search" in client.post("everything", json={}).json()


def test_a_wide_row_is_shortened_until_it_is_asked_for_whole(served):
    short, whole = (
        served[1].post("move", json={"show": 3, "whole": own}).json()["card"] for own in (False, True)
    )
    assert "Show all 53 columns" in short and "x" * 900 not in short
    assert set(re.findall(r'<th scope="row">(.*?)<', whole)) == set(FRAME) and "x" * 900 in whole


def test_a_row_without_a_label_can_be_given_one_and_a_saved_frame_is_applied(tmp_path):
    frame, _ = blobs(80)
    frame.loc[5, "label"] = None
    _, client = site_of(audit(frame, "label", evaluate=False).save(tmp_path / "out"))
    assert "Which label does it need?" in client.post("move", json={"show": 5}).json()["card"]
    yes = re.search(r'value="(\d)">yes<', html.unescape(client.get("").text))[1]
    client.post("move", json={"changes": [{"row": 5, "was": "", "now": yes}]}).raise_for_status()
    client.post("apply")
    assert 'id="decided"' in eventually(
        lambda: "Applying" not in (page := client.get("applied").text) and page
    )
    (folder,) = tmp_path.glob("out-reviewed-*")
    assert pd.read_parquet(folder / "cleaned.parquet").label[5] == "yes"


def test_the_command_names_a_busy_port_a_wrong_folder_and_a_changed_source(tmp_path, capsys):
    blobs(80)[0].to_csv(tmp_path / "t.csv", index=False)
    folder = str(audit(tmp_path / "t.csv", "label", evaluate=False).save(tmp_path / "out"))
    blobs(81)[0].to_csv(tmp_path / "t.csv", index=False)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for arguments, words in (
            ([folder, f"--port={busy.getsockname()[1]}"], "choose another with --port"),
            ([str(tmp_path)], "summary.json"),
            ([folder], "t.csv has changed"),
        ):
            assert main(["review", *arguments]) == 2
            assert words in capsys.readouterr().err
