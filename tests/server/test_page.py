"""The page in Chromium, with a demo clip as the microphone and the real network as the engine."""

import base64
import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright
from toy import conversation, demo_audio, demo_clip, wav

from earmark.engines import registry

HOSTILE = "<img src=x onerror=alert(1)>"
PATIENCE_MS = 30_000


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    speech = tmp_path_factory.mktemp("microphone") / "ada.wav"
    speech.write_bytes(wav(conversation(("ada", 3), ("ada", 4))))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={speech}",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--disable-gpu",
    ]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=flags) as started:
        yield started


@pytest.fixture
def visit(browser, serve, model):
    """Opens a view. Any script error, alert, policy violation or request to another site fails the test."""
    faults = []
    with browser.new_context(reduced_motion="reduce") as context:

        def open_view(view, path="", **options):
            client = serve(engine=registry.create("neural", model), **options)
            page = context.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", faults.append)
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
            own = client.url, "blob:", "data:"
            page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
            page.goto(f"{client.url}/{path}#{view}")
            return page, client.voices

        yield open_view
    assert not faults


def shown(page, selector):
    return page.locator(f"section:visible {selector}")


def choose(page, *files):
    shown(page, "[type=file]").set_input_files(files)


def go_to(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page).to_have_title(f"{view} · earmark")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_enrolling_from_files_under_a_hostile_name_which_stays_text_everywhere(visit):
    page, voices = visit("identify", enrolled=())
    page.get_by_role("link", name="Enrol someone").click()
    expect(shown(page, ".wanted")).to_have_text("10 s more for best results")
    choose(page, as_file(f"{HOSTILE}.wav", wav(demo_audio("ada", 1))))
    expect(shown(page, ".clips")).to_contain_text("s of speech")
    expect(shown(page, ".wanted")).not_to_contain_text("10 s")
    choose(page, *(demo_clip("ada", number) for number in (2, 3, 5)))
    expect(shown(page, ".wanted")).to_contain_text("that is enough")
    page.get_by_label("Name", exact=True).fill(HOSTILE)
    press(page, "Enrol")
    expect(shown(page, ".status")).to_contain_text(f"{HOSTILE} is enrolled: 4 recordings")
    assert [each.name for each in voices.speakers()] == [HOSTILE]

    for view, place in [("Identify", ".verdict strong"), ("Noise", ".candidates"), ("Meeting", ".voices")]:
        go_to(page, view)
        choose(page, demo_clip("ada", 4))
        expect(shown(page, place)).to_contain_text(HOSTILE)
    go_to(page, "Speakers")
    shown(page, "summary").click()
    expect(shown(page, ".rows")).to_contain_text(f"{HOSTILE}.wav")
    press(page, f"Forget {HOSTILE}")
    expect(page.get_by_role("dialog")).to_contain_text(HOSTILE)
    assert page.locator("main img, dialog img").count() == 0


def test_enrolling_from_the_microphone_and_then_being_named_live(visit):
    page, voices = visit("enrol", enrolled=["ben"])
    press(page, "Record")
    expect(shown(page, ".wanted")).to_have_text(re.compile(r"^\d s more|enough"))
    press(page, "Stop")
    page.get_by_label("Name", exact=True).fill("ada")
    press(page, "Enrol")
    expect(shown(page, ".status")).to_contain_text("ada is enrolled")
    assert voices.identify(demo_clip("ada", 1)).candidates[0].speaker == "ada"
    go_to(page, "Identify")
    press(page, "Listen live")
    expect(shown(page, ".verdict strong")).to_have_text("ada")
    press(page, "Stop")
    expect(shown(page, ".status")).to_be_empty()


def test_another_persons_clip_is_questioned_and_can_be_forced(visit):
    page, voices = visit("enrol")
    choose(page, demo_clip("ben", 3))
    page.get_by_label("Name", exact=True).fill("ada")
    press(page, "Add to this speaker")
    expect(shown(page, ".status")).to_contain_text("clearly not the voice")
    press(page, "Enrol anyway")
    expect(shown(page, ".status")).to_contain_text("3 recordings")
    assert len(voices.recordings("ada")) == 3


def test_identifying_dropped_clips_with_busy_and_error_states(visit):
    page, _ = visit("identify")
    held = []
    page.route("**/v1/identify", lambda route: held.append(route), times=1)
    zone = shown(page, ".drop").bounding_box()
    dragging = page.context.new_cdp_session(page)
    files = {"items": [], "files": [str(demo_clip("ben", 3))], "dragOperationsMask": 1}
    with page.expect_request("**/v1/identify"):
        for step in ("dragEnter", "dragOver", "drop"):
            dragging.send(
                "Input.dispatchDragEvent", {"type": step, "x": zone["x"] + 40, "y": zone["y"] + 40, "data": files}
            )
    expect(shown(page, ".status")).to_have_text("Identifying…")
    choose(page, demo_clip("ada", 3))  # replaces the request that is held up
    expect(shown(page, ".verdict strong")).to_have_text("ada")
    expect(shown(page, ".candidates li")).to_contain_text(["ada", "ben"])
    expect(shown(page, ".remarks")).to_contain_text("Clean")
    choose(page, demo_clip("cleo", 3))
    expect(shown(page, ".verdict strong")).to_have_text("Unknown")
    choose(page, as_file("notes.wav", b"plain text"))
    expect(shown(page, ".status[data-state=error]")).to_contain_text("notes.wav is not audio")
    expect(shown(page, ".result")).to_be_empty()


def test_a_meeting_is_played_by_turn_and_an_unknown_voice_is_named(visit):
    page, voices = visit("meeting")
    choose(page, as_file("meeting.wav", wav(conversation(("ada", 3), ("cleo", 1), ("cleo", 2), ("ben", 3)))))
    expect(shown(page, ".voices strong")).to_have_text(["ada", "ben", "unknown-1"])
    assert len(set(shown(page, ".waveform path").evaluate_all("all => all.map(e => getComputedStyle(e).fill)"))) == 4
    shown(page, ".waveform button").filter(has_text="unknown-1").first.click()
    expect(shown(page, "audio")).to_have_js_property("paused", False)
    assert shown(page, "audio").evaluate("audio => audio.currentTime") > 4
    shown(page, ".selection button").click()
    page.keyboard.type("cleo\n")
    expect(shown(page, ".voices strong")).to_have_text(["ada", "cleo", "ben"])
    assert voices.identify(demo_clip("cleo", 4)).speaker == "cleo"


def test_the_noise_slider_changes_the_decision_and_the_pictures(visit):
    page, _ = visit("noise")
    choose(page, demo_clip("ben", 3))
    expect(shown(page, ".verdict strong")).to_have_text("ben")
    pictures = partial(shown(page, "canvas").evaluate_all, "all => all.map(canvas => canvas.toDataURL())")
    before = pictures()
    page.get_by_role("slider").press("Home")
    expect(shown(page, "output")).to_have_text("−10 dB")
    expect(shown(page, ".result")).to_contain_text(re.compile("Very noisy|No speech"))
    assert len({*before, *pictures()}) == 4
    played_s = shown(page, ".enhanced audio").evaluate("async audio => (await audio.play(), audio.duration)")
    assert played_s == pytest.approx(demo_audio("ben", 3).duration_s, abs=0.01)


def test_managing_speakers_by_keyboard_alone(visit):
    page, voices = visit("identify")

    def activate(target):
        expect(target).to_be_visible()
        for _ in range(40):
            if target.evaluate("target => target === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    def button(name):
        return page.get_by_role("button", name=name).first

    activate(page.get_by_role("link", name="Speakers"))
    activate(shown(page, "summary").first)
    activate(button("Play"))
    expect(button("Stop")).to_be_visible()
    activate(button("Delete"))
    activate(page.get_by_role("dialog").get_by_role("button", name="Delete"))
    expect(shown(page, "summary").first).to_contain_text("1 recording")
    activate(button("Rename ada"))
    page.keyboard.type("Zoë\n")
    expect(shown(page, ".status")).to_have_text("ada is now Zoë.")
    activate(button("Forget Zoë"))
    page.keyboard.press("Escape")
    assert [each.name for each in voices.speakers()] == ["Zoë", "ben"]
    activate(button("Forget Zoë"))
    activate(page.get_by_role("dialog").get_by_role("button", name="Forget"))
    expect(shown(page, "summary strong")).to_have_text(["ben"])


def test_nothing_overflows_at_phone_width(visit):
    page, voices = visit("enrol", enrolled=())
    voices.enroll("W" * 200, demo_audio("ada", 1))
    page.set_viewport_size({"width": 320, "height": 640})
    filled = {
        "Identify": ".verdict",
        "Meeting": ".voices",
        "Noise": ".enhanced",
        "Enrol": ".clips li",
        "Speakers": "summary",
    }
    for view, content in filled.items():
        go_to(page, view)
        if view != "Speakers":
            choose(page, as_file(f"{'long' * 30}.wav", wav(demo_audio("ada", 2, 3))))
        expect(shown(page, content)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320, view


def test_the_token_is_asked_for_and_opens_the_live_stream_too(visit):
    token = "a/token+of=some-length"
    page, _ = visit("identify", token=token)
    page.get_by_label("Token", exact=True).fill("wrong")
    press(page, "Continue")
    expect(page.get_by_role("dialog")).to_contain_text("not accepted")
    page.get_by_label("Token", exact=True).fill(token)
    press(page, "Continue")
    press(page, "Listen live")
    expect(shown(page, ".verdict strong")).to_have_text("ada")


def test_the_api_docs_work_offline(visit):
    page, _ = visit("", path="docs", enrolled=())
    expect(page.get_by_text("/v1/identify", exact=True)).to_be_visible()


def test_a_page_from_another_port_gets_nothing(browser, client, tmp_path):
    (tmp_path / "site").mkdir()
    attempts = """async ([service, clip]) => {
        const body = new FormData();
        body.append("audio", new Blob([Uint8Array.from(atob(clip), (letter) => letter.charCodeAt(0))]));
        await fetch(`${service}/v1/speakers/eve`, { method: "POST", body, mode: "no-cors" }).catch(() => {});
        const opens = (target, event) => new Promise((resolve) => {
            target.addEventListener(event, () => resolve(true));
            target.onerror = () => resolve(false);
        });
        return [
            await fetch(`${service}/v1/speakers`).then(() => true, () => false),
            await opens(new Audio(`${service}/v1/recordings/1`), "loadedmetadata"),
            await opens(new WebSocket(`${service.replace("http", "ws")}/v1/listen`), "open"),
        ];
    }"""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        clip = base64.b64encode(demo_clip("cleo", 1).read_bytes()).decode()
        assert page.evaluate(attempts, [client.url, clip]) == [False, False, False]
        site.shutdown()
    assert 'operation="other",status="403"} 3.0' in client.get("/metrics").text
    assert [each.name for each in client.voices.speakers()] == ["ada", "ben"]
