import re

from arena_server import assets


def test_a_browser_keeps_only_the_files_of_this_version(server):
    http = server.client()
    links = re.findall(r'"/static/(@\w+)/([^"]+)"', http.get("/").text)
    assert len(links) == (assets.WEB / "index.html").read_text().count("/static/")
    for version, name in links:
        kept = http.get(f"/static/{version}/{name}")
        assert kept.content == (assets.WEB / name).read_bytes()
        assert "immutable" in kept.headers["cache-control"]
        for path in (f"/static/{name}", f"/static/@older/{name}"):
            response = http.get(path)
            assert (response.content, response.headers["cache-control"]) == (kept.content, "no-store")


def test_nothing_else_is_served_there(server):
    http = server.client()
    for name in ("", "@", "app", "index.html", "app/none.js", "%2e%2e/environments/kuhn_poker.js"):
        response = http.get(f"/static/{name}")
        assert (response.status_code, response.headers["cache-control"]) == (404, "no-store")
    assert http.post("/static/app/main.js").status_code == 405
