from dashboard.access import audit


def test_the_log_lists_the_newest_first_a_page_at_a_time(admin):
    for number in range(51):
        audit.record("ops", "muted", f"finding-{number}.")

    first, second = (admin.get("/settings/audit/", {"page": page}).text for page in (1, 2))

    assert first.index("finding-50.") < first.index("finding-1.")
    assert ("finding-0." in first, "finding-0." in second) == (False, True)


def test_a_search_needs_every_word(admin):
    audit.record("ops", "revoked token", "nightly")
    audit.record("dev", "revoked token", "weekly")

    page = admin.get("/settings/audit/", {"q": "OPS revoked"}).text

    assert ("nightly" in page, "weekly" in page) == (True, False)


def test_what_people_typed_stays_text(admin):
    admin.post("/settings/tokens/", {"name": "<b>ci</b>", "scopes": "read"})

    for page in ("/settings/audit/", "/settings/tokens/"):
        assert "&lt;b&gt;ci&lt;/b&gt;" in admin.get(page, {"q": "\0", "page": "x"}).text
