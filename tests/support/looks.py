from tests.support.browser import PHONE, assert_accessible


def assert_accessible_both_ways(page):
    """Dark on a phone, then light at the size it had."""
    for scheme, size in (("dark", PHONE), ("light", page.viewport_size)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        assert_accessible(page)
