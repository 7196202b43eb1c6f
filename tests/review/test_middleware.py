import pytest

from textviews.tables import default_log

READ_PATHS = ["/", "/static/main.js", "/theme.css", "/api/state", "/exports/0/table", "/nowhere"]


def test_every_request_needs_the_token_and_the_right_host_and_origin(start_server, input_path):
    client = start_server(input_path)
    answer = client.build_answer([0], "bug")
    invalid_headers = [
        {"Cookie": None},
        {"Cookie": f"textviews-{client.port}=é{client.token[1:]}"},
        {"Host": f"example.com:{client.port}", "Origin": f"http://example.com:{client.port}"},
        {"Origin": f"http://127.0.0.1:{client.port + 1}"},
        {"Origin": "null"},
        {"Textviews-Session": "an earlier server's"},
    ]
    for headers in invalid_headers:
        assert {client.send_request(path, **headers).status for path in READ_PATHS} == {403}
        assert client.send_request("/api/answers", answer, **headers).status == 403
    assert client.send_request("/api/answers", answer, Origin=None).status == 403
    assert client.send_request("/?token=invalid").status == 403
    assert not default_log(input_path).exists()
    assert client.send_request("/api/answers", answer).status == 200


def test_the_printed_address_is_on_loopback_and_sets_a_private_cookie(start_server, input_path):
    client = start_server(input_path)
    response = client.send_request(f"/?token={client.token}", Cookie=None, Origin=None)
    assert client.address.startswith("http://127.0.0.1:") and response.status == 200
    assert {"HttpOnly", "SameSite=Strict"} <= set(response.headers["Set-Cookie"].split("; "))
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_the_page_can_name_no_path(start_server, input_path):
    client = start_server(input_path)
    client.wait_for_model()
    for suffix in ("/../../tickets.csv", str(input_path), ".csv/../x.csv", ".exe"):
        assert "format must be" in client.get_error("export", suffix=suffix)
    assert "unknown field" in client.get_error("export", suffix=".csv", path=str(input_path))
    for path in ("/static/../middleware.py", "/static/%2e%2e/middleware.py", "/exports/0/table"):
        assert client.send_request(path).status == 404
    assert list(input_path.parent.iterdir()) == [input_path]


@pytest.mark.parametrize(
    "overrides",
    [
        {"versions": {600: ""}},
        {"versions": {-1: ""}},
        {"versions": {}},
        {"labels": ["bug", "billing"]},
        {"labels": ["a\0b"], "new_classes": ["a\0b"]},
    ],
)
def test_an_invalid_answer_is_rejected_and_not_logged(start_server, input_path, overrides):
    client = start_server(input_path)
    client.get_error("answers", **client.build_answer([0], "bug") | overrides)
    assert not default_log(input_path).exists()
