"""A source's whole life under `freshdex up`, in Chromium on a phone with no JavaScript."""

from playwright.sync_api import expect

from tests.support.chromium import chromium
from tests.support.serving import (
    FULL_SPEED,
    PATIENCE,
    eventually,
    html_page,
    links_to,
    running,
    static_site,
)

PAGES = {
    "index.html": html_page("Birds", links_to(["heron.html", "stork.html", "gone.html"])),
    "heron.html": html_page("Heron", "<p>A wader that stands still in the reeds.</p>"),
    "stork.html": html_page("Stork", "<p>This wader nests on chimneys.</p>"),
}
PHONE = {"width": 360, "height": 700}


def test_add_watch_refresh_edit_and_drop_a_site(tmp_path):
    with (
        chromium() as browser,
        static_site(tmp_path / "site", PAGES) as site,
        running("up", "--data", tmp_path / "data", *FULL_SPEED, token=None) as server,
    ):
        page = browser.new_page(java_script_enabled=False, viewport=PHONE)
        page.set_default_timeout(PATIENCE * 1000)

        def press(label):
            page.get_by_role("main").get_by_text(label, exact=True).click()

        def see(text):
            expect(page.get_by_role("main")).to_contain_text(text, timeout=PATIENCE * 1000)

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

        assert "csrf_token" not in server.get("/").text
        page.goto(server.wait_for_line("Sign in").split()[-1])
        page.get_by_label("URL of a site to add").fill(site)
        press("Add site")
        see("Added")
        source = page.url.partition("&")[0]
        eventually(lambda: {site + "heron.html", site + "stork.html"} <= set(server.found("wader")))
        page.goto(source)
        see("Pages stored3")

        press("List its broken links")
        assert page.locator("tbody a").all_inner_texts() == [site + "gone.html", site]
        assert fits()
        press(site + "gone.html")
        see("Not found")
        assert fits()

        (tmp_path / "site/gone.html").write_text(html_page("Back", "<p>The curlew is back.</p>"))
        page.goto(source)
        press("Refresh now")
        eventually(lambda: site + "gone.html" in server.found("curlew"))

        press("Edit")
        page.get_by_label("Deny").fill("stork(")
        press("Save")
        see("isn't a regular expression")
        assert fits()
        page.get_by_label("Deny").fill("stork")
        press("Save")
        eventually(lambda: server.found("wader") == [site + "heron.html"])

        press("Drop")
        press("Drop the source")
        eventually(lambda: not server.found("wader"))
        eventually(lambda: page.goto(server.url) and page.get_by_text("your first site").count())
