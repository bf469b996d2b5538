"""What a person must see in each replay: pages.py FUNCTION PAGE"""

import re
import sys

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from browser import Replay


def shows(page, selector, column, *expected):
    found = page.texts(selector, column)
    assert found == list(expected), f"at '{page.sentence}', {selector} of {column} shows {found}"


def has(page, selector, text):
    found = " ".join(page.texts(selector))
    assert text in found, f"at '{page.sentence}', {selector} shows '{found}' and not '{text}'"


def fits(page):
    """No text may make the page wider than its window."""
    for width in 1280, 360:
        page.look(width, 720)
        assert page.browser.execute_script("const page = document.documentElement; return page.scrollWidth <= page.clientWidth"), width


def late_receive(page):
    shows(page, "#runs button", None, "Mistake: no_retries", "Also: endless_retries", "Also: lucky", "Fix: receive_first")
    page.click('[data-run="1"]')
    page.press(Keys.SPACE)
    shows(page, "#play", None, "Pause")
    page.press(Keys.HOME)
    page.until("sends SEND #1", "p")
    shows(page, ".send .row", "client", "SEND #1 sent")
    shows(page, ".region .row", "client", 'SEND #1 3 B at +64 "567"')
    shows(page, ".receive .more", "server", "empty")
    shows(page, ".region .row", "server")
    page.press("p")
    assert "RNR NAK" in page.sentence
    shows(page, ".send .row", "client", "SEND #1 refused")
    shows(page, ".receive .count", "server", "0 of 16 ready")
    page.press(Keys.ARROW_RIGHT)
    shows(page, ".receive .row", "server", "receive #1 ready")
    has(page, ".here", "<- too late")
    page.press("f")
    has(page, "#now", "late-receive")
    has(page, "#detail", "lessons/05-add/README.md#late-receive")
    page.click("#packet")
    has(page, ".packet.now", "retry 1")
    shows(page, ".send .row", "client", "SEND #1 sent again")
    page.click("#packet")
    shows(page, ".receive .row", "server", "receive #1 filled")
    page.click("#marks button")
    assert "late-receive" in page.sentence
    page.click('[data-run="0"]')
    page.until("RNR_RETRY_EXC_ERR")
    shows(page, ".qp .state", None, "ERR", "RTS")
    has(page, ".cq .row", "SEND #1 wr_id 2 RNR_RETRY_EXC_ERR")


def add_service(page):
    page.until("server accepts")
    shows(page, ".qp .state", "server", "INIT")
    has(page, ".region p", "LOCAL_WRITE, REMOTE_WRITE")
    page.until("ACK for WRITE")
    shows(page, ".region .row", "server", "receive #1 4 B at +4 to write to", "WRITE #1 4 B at +0 00 00 00 7b acknowledged")
    shows(page, ".cq .row", "server")
    page.until("client posts SEND #1")
    page.click(".send .row.now")
    stops = page.texts("#stops li")
    for wanted in "server posts receive #1", "sends SEND #1", "ACK for SEND #1", r"server polls .* \(00 00 02 37\)", "client polls .* SEND #1":
        assert len([stop for stop in stops if re.search(wanted, stop)]) == 1, (wanted, stops)
    page.until("server's CQ 1 holds", "r")
    shows(page, ".cq .row[aria-pressed=true]", "server", "receive #1 wr_id 1 SUCCESS")
    fits(page)
    page.press(Keys.ESCAPE)
    shows(page, "#stage [aria-pressed=true]", None)
    page.press(Keys.HOME)
    page.click("#play")
    WebDriverWait(page.browser, 60).until(lambda _: not page.texts("#where")[0].startswith("step 1 "))
    page.press(Keys.END)
    shows(page, "#play", None, "Play")
    has(page, ".output", "123 + 567 = 690")
    colour = "return getComputedStyle(document.body).backgroundColor"
    light = page.browser.execute_script(colour)
    page.look(1280, 720, dark=True)
    assert page.browser.execute_script(colour) != light
    assert page.browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def credits(page):
    page.until("receiver posts SEND #1 .*00 00 00 20")
    page.press(Keys.HOME)
    page.until("sender posts SEND #128 .* now full")
    shows(page, ".send .count", "sender", "128 of 128 used")
    page.click(".send button.more")
    assert len(page.texts(".send .row", "sender")) == 128
    page.until("frees 32 slots")
    shows(page, ".send .count", "sender", "96 of 128 used")
    page.until(r"sender polls the completion of receive #1.*\(00 00 00 20\)")
    page.press(Keys.HOME)
    page.until("receiver accepts")
    folded = page.browser.execute_script("return slider.max")
    page.click("#unfold")
    assert int(page.browser.execute_script("return slider.max")) > 2 * int(folded)
    page.press(Keys.ARROW_LEFT)
    shows(page, ".receive .count", "receiver", "256 of 256 ready")


def ring(page):
    assert [title.split()[0] for title in page.texts(".column > h2")] == ["rank0", "rank1", "rank2", "rank3"]
    for rank in range(4):
        page.press(Keys.HOME)
        page.until(f"^rank{rank}'s device sends SEND .* to rank{(rank + 1) % 4}")
        assert len(page.texts(".qp", f"rank{rank}")) == 2
    fits(page)


def bad_link(page):
    page.until("but the link loses it", "p")
    has(page, ".packet.now", "lost")
    has(page, ".wire", "the link is cut")
    page.until(r"again \(retry 1\)", "p")
    page.until("ACK", "p")
    has(page, ".packet.now", "on its way")


def failed_check(page):
    assert page.sentence == "This is where the check failed."
    has(page, "#detail", "a receive posted before the client can send")
    has(page, ".wire", "RNR NAK")
    shows(page, ".receive .row", "server", "receive #1 ready")
    has(page, ".here", "rl_post_recv")


def wrong_answer(page):
    assert page.sentence == "This is where the check failed."
    has(page, ".here", "rl_poll")
    has(page, ".wire", "WRITE #1")


def first_replay(page):
    page.until("sends WRITE #1", "p")
    has(page, ".here", "post_write")
    page.until(r'client polls .* arrived \("690"\)')
    shows(page, "#marks button", None)
    shows(page, ".notice", None)


def text_stays_text(page):
    page.until("allocates a protection domain")
    has(page, ".here", "/* </script><!-- <b>caf")
    has(page, ".source h4", "my program.c:6")
    page.until("prints: </script><img src=x onerror=alert\\(1\\)> &amp; \ufffd\\[2J \u00e9 \ufffd")
    page.press(Keys.END)
    assert page.sentence == "The program exits with status 7."
    has(page, ".output", "no newline")
    assert not page.browser.execute_script("return document.images.length")
    fits(page)


def stock_programs(page):
    page.until("client posts SEND #1")
    shows(page, ".receive .row", "server", "receive #1 ready")
    shows(page, ".qp .state", "client", "RTS")
    has(page, ".source", "no source for this program")


def too_long(page):
    has(page, ".notice", "too long to show whole")
    has(page, ".notice", "printed 500 more lines")
    page.until("left out")
    assert page.texts("#stage.stale")
    page.press(Keys.END)
    assert "exits with status 0" in page.sentence


with Replay(sys.argv[2]) as opened:
    globals()[sys.argv[1]](opened)
