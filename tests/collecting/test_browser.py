"""Three annotators at once in headless Chromium, against the real command, which is killed and started again."""

import csv
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright
from support import free_port

CHROMIUM = os.environ.get("SIMDIV_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or SIMDIV_CHROMIUM")
expect.set_options(timeout=120_000)

WIDTHS = {"ana": 1280, "ben": 390, "chloe": 390}


@contextmanager
def collecting(*arguments):
    command = [sys.executable, "-m", "simdiv", "collect", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("The page is at" in line for line in process.stdout)
            yield process
        finally:
            process.kill()


class Annotator:
    def __init__(self, browser, address, name, code):
        self.name, self.written = name, []
        self.page = browser.new_context(viewport={"width": WIDTHS[name], "height": 800}).new_page()
        self.alert = self.page.get_by_role("alert")
        self.page.goto(address)
        self.page.get_by_label("Your name").fill(name)
        self.page.get_by_label("Your code").fill(code)
        self.page.get_by_role("button", name="Sign in").click()
        self.sees("Instructions")
        self.page.get_by_role("link", name="Start").click()
        self.sees("Clip 1")
        self.tags = ["siren"] * self.page.get_by_label("siren").count()

    def sees(self, heading):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(heading)
        self.page.wait_for_load_state()
        assert self.page.evaluate("document.documentElement.scrollWidth") <= WIDTHS[self.name]

    def listen(self):
        self.page.locator("audio").click(position={"x": 24, "y": 27})  # its play button
        expect(self.page.locator("audio")).to_have_js_property("ended", True)

    def prepare(self):
        self.listen()
        if self.tags:
            self.page.get_by_label("siren").check()
        self.written.append(f"<b>{self.name}</b> hears a tone, number {len(self.written)}")
        self.page.get_by_label("Describe the clip").fill(self.written[-1])

    def send(self):
        self.page.get_by_role("button", name="Save and go on").click()


def test_three_at_once_through_a_kill_and_a_restart(tones, tmp_path):
    output, port = tmp_path / "study", free_port()
    command = tones(3), "--output", output, "--port", port
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback])
        with collecting(*command, "--per-clip", 3, "--control", 0.33, "--logins", *WIDTHS) as server:
            logins = csv.DictReader((output / "logins.csv").read_text().splitlines())
            everyone = ana, ben, chloe = [Annotator(browser, f"http://127.0.0.1:{port}", **row) for row in logins]
            hinted = next(each for each in everyone if each.tags)
            hinted.send()
            expect(hinted.alert).to_contain_text("listen to the clip first")
            hinted.listen()
            hinted.send()
            expect(hinted.alert).to_contain_text("Please tick")
            hinted.page.get_by_label("None of these").check()
            hinted.send()
            expect(hinted.alert).to_contain_text("at least 5 words")
            for step in (Annotator.prepare, Annotator.send, lambda each: each.sees("Clip 2"), Annotator.prepare):
                for each in everyone:
                    step(each)

            # Ana's answer arrives, but the reply is lost. Ben sends his to a dead server. Chloe is still writing.
            ana.page.route("**/clips/*", lambda route: (route.fetch(), route.abort()), times=1)
            ana.send()
            expect(ana.alert).to_contain_text("did not answer")
            server.kill()
            server.wait()
            ben.send()
            expect(ben.alert).to_contain_text("did not answer")

        with collecting(*command) as server:
            assert (output / "annotations.yaml").read_text().count("sentence:") == 4
            chloe.page.reload()
            expect(chloe.page.get_by_label("Describe the clip")).to_have_value(chloe.written[-1])
            chloe.listen()
            for step in (Annotator.send, lambda each: each.sees("Clip 3"), Annotator.prepare, Annotator.send):
                for each in everyone:
                    step(each)
            for each in everyone:
                each.sees("Thank you")
            server.terminate()
            assert ("9 answers from 3 annotators" in server.stdout.read(), server.wait()) == (True, 0)

    files = yaml.safe_load((output / "annotations.yaml").read_text())["files"]
    assert [[each["annotator_id"] for each in file["annotations"]] for file in files] == [[1, 2, 3]] * 3
    found = [(each["annotator_id"], each["sentence"], each["tags"]) for file in files for each in file["annotations"]]
    given = [(number, sentence, each.tags) for number, each in enumerate(everyone, 1) for sentence in each.written]
    assert sorted(found) == given
    assert sorted(each.tags for each in everyone) == [[], ["siren"], ["siren"]]
