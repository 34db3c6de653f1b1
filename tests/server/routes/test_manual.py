import re

from arena_server.server.routes import manual

# What 0.1.0 served under /docs/. Add each release's new addresses, and never take one out.
RELEASED = """
architecture.md audit-adapters.md audit.md bouts.md checks.md cli.md client.md data.md drills.md exports.md games.md
ladder.md limits.md matches.md models.md operating.md opponents.md other-libraries.md paint.md promises.md proofs.md
publishing.md selfplay.md servers.md sharing.md solving.md speed.md studies.md tools.md training.md writing-games.md
index.json match.png deploy/arena.service deploy/nginx.conf
examples/clone_behaviour.py examples/random_agent.py examples/reinforce.py examples/starter.js
examples/audit/notes_adapter.py examples/audit/notes_app.py examples/audit/release.yml
schemas/audit.v1.json schemas/bout.v1.json schemas/contract.v1.json schemas/envelope.v1.json schemas/export.v1.json
schemas/game.v1.json
"""


def test_every_released_address_answers(server):
    client = server.client()
    assert [path for path in RELEASED.split() if client.get(f"/docs/{path}").status_code != 200] == []


def test_llms_txt_and_the_index_list_every_page_and_all_their_links_answer(server):
    client = server.client()
    text, index = client.get("/llms.txt").text, client.get("/docs/index.json").json()
    assert text.startswith("# ArenaMCP\n\n> A gym")
    pages = [manual.FOLDER / f"{name}.md" for names in manual.GROUPS.values() for name in names]
    assert sorted(pages) == sorted(manual.FOLDER.glob("*.md")), "Put each page in one of manual.GROUPS."
    assert re.findall(r"^## (.+)", text, re.MULTILINE) == [*manual.GROUPS, "Reference", "Optional"]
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
