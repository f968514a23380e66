"""Someone at a real browser, who notes what goes wrong."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

USERNAME, PASSWORD = "admin", "correct horse battery"
SERIOUS = ("serious", "critical")


class Visitor:
    def __init__(self, page, site_url):
        self.page, self.complaints = page, []
        page.on("console", lambda message: message.type == "error" and self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: request.url.startswith(site_url) or self.complaints.append(request.url))

    def sign_in(self):
        self.page.goto("/")
        self.page.get_by_label("Username").fill(USERNAME)
        self.page.get_by_label("Password").fill(PASSWORD)
        self.press("Sign in")
        self.page.wait_for_url("/")

    def follow(self, name, *, exact=True):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name, exact=exact).first.click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=15_000)

    def sees_charts(self, count):
        expect(self.page.locator(".plot:has(.trace .point)")).to_have_count(count, timeout=15_000)

    def finds_no_barrier(self):
        violations = Axe().run(self.page).response["violations"]
        serious = [(each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in SERIOUS]
        assert serious == [], self.page.url
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), self.page.url
