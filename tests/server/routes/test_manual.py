import re

from arena_server.server.routes import manual


def test_llms_txt_and_the_index_list_every_page_and_all_their_links_answer(server):
    client = server.client()
    text, index = client.get("/llms.txt").text, client.get("/docs/index.json").json()
    assert text.startswith("# ArenaMCP\n\n> A gym")
    pages = sorted(manual.FOLDER.glob("*.md"))
    assert [page["url"] for page in index["pages"]] == [f"{server.url}/docs/{path.name}" for path in pages]
    for page, path in zip(index["pages"], pages, strict=True):
        assert f"- [{page['title']}]({page['url']}): {page['summary']}" in text
        assert page["summary"]
        assert client.get(page["url"]).text == path.read_text()
    assert f"{server.url}/docs/schemas/audit.v1.json" in index["schemas"]
    for url in re.findall(r"\]\((.*?)\)", text):
        assert url.startswith(server.url)
        assert client.get(url).status_code == 200


def test_only_the_manual_is_served_and_never_as_a_document(server):
    client = server.client()
    for path in ("%2e%2e/pyproject.toml", "examples", "nope.md"):
        assert client.get(f"/docs/{path}").status_code == 404
    assert client.get("/docs/examples/starter.js").headers["content-type"].startswith("text/plain")


def test_a_page_is_summed_up_from_its_prose():
    markdown = "# Title\n\n```sh\n# comment\n\nls\n```\n\n| a |\n\nSee [this](x.md).\nTwo. Three.\n\n## Part\n"
    assert manual.read_page("page.md", markdown) == manual.Page("page.md", "Title", "See this. Two.", ["Part"])
