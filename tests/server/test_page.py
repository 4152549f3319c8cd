"""The page in Chromium, with a demo clip as the microphone and the real network as the engine."""

import base64
import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from toy import conversation, demo_audio, demo_clip, hiss, wav

from earmark import Archive, Audio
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
    shown(page, ".drop [type=file]").set_input_files(files)


def drop(page, *paths):
    """With the browser's own drag events."""
    zone, dragging = shown(page, ".drop").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        dragging.send("Input.dispatchDragEvent", {"type": step, "x": zone["x"] + 40, "y": zone["y"] + 15, "data": data})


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
    expect(shown(page, ".clips")).to_contain_text("clearly not the voice")
    press(page, "Enrol anyway: 3.opus")
    expect(shown(page, ".status")).to_contain_text("3 recordings")
    assert len(voices.recordings("ada")) == 3


def test_identifying_dropped_clips_with_busy_and_error_states(visit):
    page, _ = visit("identify")
    held = []
    page.route("**/v1/identify", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/identify"):
        drop(page, demo_clip("ben", 3))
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


def test_several_clips_get_a_result_each_which_stays_current(visit, tmp_path):
    page, voices = visit("identify")
    (tmp_path / "notes.txt").write_text("plain text")
    drop(page, demo_clip("ada", 3), tmp_path / "notes.txt", demo_clip("ben", 4))
    expect(shown(page, ".outcomes small")).to_contain_text(["ada", "is not audio", "ben"])
    go_to(page, "Speakers")
    voices.forget("ada")
    go_to(page, "Identify")
    expect(shown(page, ".outcomes small")).to_contain_text(["Unknown", "is not audio", "ben"])
    expect(shown(page, ".result")).not_to_contain_text("ada")


def test_each_bad_or_refused_clip_keeps_its_row_and_is_forced_alone(visit, tmp_path):
    page, voices = visit("enrol")
    (folder := tmp_path / "folder").mkdir()
    contents = {"a.txt": b"text", "b.wav": wav(Audio(np.zeros(16_000), 16_000)), "c.wav": wav(demo_audio("ben", 3))}
    for name, content in (contents | dict.fromkeys(("d.wav", "e.wav"), wav(demo_audio("ada", 3)))).items():
        (folder / name).write_bytes(content)
    drop(page, folder)
    expect(shown(page, ".clips small")).to_contain_text(["is not audio", "No speech", "of speech", "of speech"])
    expect(shown(page, ".clips li")).to_have_count(4)
    page.get_by_label("Name", exact=True).fill("ada")
    held = []
    page.route("**/v1/speakers/ada", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/speakers/ada"):
        press(page, "Add to this speaker")
    expect(page.get_by_role("button", name="Remove d.wav")).to_be_disabled()
    held[0].continue_()
    expect(shown(page, ".clips .poor small")).to_contain_text(["is not audio", "no speech", "not the voice"])
    assert len(voices.recordings("ada")) == 2 and "force" not in shown(page, ".clips").inner_text()
    press(page, "Add to this speaker")
    expect(shown(page, ".status")).to_contain_text("3 recordings")
    press(page, "Enrol anyway: b.wav")
    expect(shown(page, ".status")).to_contain_text("4 recordings")
    assert [each.file for each in voices.recordings("ada")][2:] == ["d.wav", "b.wav"]
    page.get_by_label("Name", exact=True).fill("zed")
    expect(page.get_by_role("button", name="Enrol anyway")).to_have_count(0)


def test_a_take_outlasts_a_service_that_is_down(visit):
    page, _ = visit("enrol")
    press(page, "Record")
    expect(shown(page, ".wanted")).to_have_text(re.compile(r"^\d s more|enough"))
    page.route("**/v1/quality", lambda route: route.abort())
    press(page, "Stop")
    expect(shown(page, ".clips")).to_contain_text("does not answer")
    page.unroute("**/v1/quality")
    press(page, "Retry Microphone 1.wav")
    expect(shown(page, ".clips")).to_contain_text("s of speech")


def test_a_meeting_is_played_named_corrected_and_saved_and_outlasts_a_reload(visit):
    page, voices = visit("meeting", enrolled=["ada"])
    talk = conversation(("ada", 3), ("cleo", 1), ("ben", 3), ("ada", 4))
    choose(page, as_file("meeting.wav", wav(talk)))
    labels = shown(page, ".turns .who")
    expect(labels).to_have_text(["ada", "unknown-2", "unknown-3", "ada"])
    shown(page, ".lane").filter(has_text="unknown-2").locator("button").click()
    expect(shown(page, ".clock")).to_contain_text(re.compile(r"^0:0[6-9]"))
    shown(page, ".selection").get_by_role("button", name="Name this voice").click()
    page.keyboard.type("Ada\n")
    expect(page.get_by_role("dialog")).to_contain_text("reads like 'ada'")
    expect(page.get_by_label("Name", exact=True).last).to_have_value("Ada")
    page.get_by_role("dialog").get_by_label("Name").fill("cleo")
    press(page, "Enrol")
    expect(labels).to_have_text(["ada", "cleo", "unknown-3", "ada"])
    assert voices.identify(demo_clip("cleo", 4)).speaker == "cleo"
    labels.last.click()
    press(page, "Someone else")
    page.get_by_role("dialog").get_by_role("combobox").select_option("Someone new")
    press(page, "Give them this turn")
    expect(labels).to_have_text(["ada", "cleo", "unknown-3", "unknown-4"])
    press(page, "Merge unknown-4")
    page.get_by_role("dialog").get_by_role("combobox").select_option("unknown-3")
    press(page, "Merge")
    expect(labels.last).to_have_text("unknown-3")
    page.reload()
    expect(labels.last).to_have_text("unknown-3")
    press(page, "Zoom in")
    assert shown(page, ".picture").evaluate("frame => frame.scrollWidth / frame.clientWidth") == pytest.approx(2, 0.01)
    shown(page, ".transcript input").set_input_files(as_file("a.srt", b"1\n00:00:07,000 --> 00:00:08,000\nHello\n"))
    expect(shown(page, ".words")).to_have_text("cleo: Hello")
    page.get_by_label("Format of the timeline").first.select_option("Talk times, CSV")
    with page.expect_download() as saving:
        press(page, "Download")
    assert saving.value.suggested_filename == "meeting-talk-times.csv"
    assert saving.value.path().read_text().startswith("speaker,speech_s,share")


def test_a_long_meeting_shows_progress_and_can_be_cancelled(visit, tmp_path):
    page, _ = visit("meeting", enrolled=())
    (tmp_path / "long.wav").write_bytes(wav(Audio(np.tile(demo_audio("ada", 1).samples, 240), 16_000)))
    choose(page, tmp_path / "long.wav")
    expect(shown(page, ".job progress")).to_have_attribute("value", re.compile(r"0\.\d+"))
    with page.expect_response(lambda response: response.request.method == "DELETE" and response.status == 204):
        press(page, "Cancel")
    expect(shown(page, ".job")).to_be_hidden()
    expect(shown(page, ".status")).to_be_empty()


def test_the_library_lists_plays_names_and_finds_voices(visit, tmp_path):
    page, voices = visit("identify", enrolled=["ada"])
    for number in (3, 4):
        (tmp_path / f"{number}<b>.wav").write_bytes(wav(conversation(("ada", number), ("cleo", number - 2))))
    with Archive(voices) as archive:
        archive.index(*tmp_path.glob("*.wav"))
        [stranger] = (each.voice for each in archive.discover() if not each.speaker)
    go_to(page, "Library")
    card = shown(page, ".people details").filter(has_text=stranger)
    card.get_by_role("button", name="Play").dblclick()
    expect(shown(page, "audio")).to_have_js_property("paused", False)
    card.locator("strong").first.click()
    expect(card.get_by_role("link")).to_have_count(2)
    press(page, f"Name this voice: {stranger}")
    page.keyboard.type("cleo\n")
    expect(card.locator("strong").first).to_have_text("cleo")
    page.get_by_label("Whose speech to find").fill("cleo")
    press(page, "Search")
    shown(page, ".hits").get_by_role("button", name="Play").first.click()
    expect(shown(page, "audio")).to_have_js_property("paused", False)
    shown(page, ".hits a").first.click()
    expect(shown(page, ".turns .who")).to_have_text(["ada", "cleo"])
    expect(shown(page, ".status")).to_be_empty()


def test_names_sort_and_search_without_accents_and_a_stale_tab_warns(visit):
    page, voices = visit("identify")
    for seed, name in enumerate(["Zoë", "émile", "Bo", "c", "d", "f"]):
        voices.enroll(name, hiss(seed), force=True)
    go_to(page, "Speakers")
    expect(shown(page, "summary strong")).to_have_text(["ada", "ben", "Bo", "c", "d", "émile", "f", "Zoë"])
    page.get_by_label("Find a name").fill("EMI")
    expect(shown(page, "summary strong")).to_have_text(["émile"])
    page.get_by_label("Find a name").fill("ada")
    shown(page, "summary").click()
    page.get_by_role("button", name="Delete").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    voices.drop("ada", voices.recordings("ada")[1].id)
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("would be forgotten")
    assert len(voices.recordings("ada")) == 1


def test_the_noise_slider_changes_the_decision_and_the_pictures(visit):
    page, _ = visit("noise")
    choose(page, demo_clip("ben", 3))
    expect(shown(page, ".verdict strong")).to_have_text("ben")
    pictures = partial(shown(page, "canvas").evaluate_all, "all => all.map(canvas => canvas.toDataURL())")
    before = pictures()
    page.get_by_role("slider", name="Signal-to-noise ratio").press("Home")
    expect(shown(page, "output")).to_have_text("−10 dB")
    expect(shown(page, ".result")).to_contain_text(re.compile("Very noisy|No speech"))
    assert len({*before, *pictures()}) == 4
    played_s = shown(page, ".enhanced audio").evaluate("async audio => (await audio.play(), audio.duration)")
    assert played_s == pytest.approx(demo_audio("ben", 3).duration_s, abs=0.01)
    expect(shown(page, ".enhanced figcaption")).to_contain_text("dB cleaner")
    page.get_by_label("Music").check()
    page.get_by_role("slider").fill("10")
    expect(shown(page, ".enhanced figcaption")).to_contain_text("Not cleaner")
    page.route("**/v1/mix", lambda route: route.abort())
    page.get_by_role("slider").press("End")
    expect(shown(page, ".result")).to_be_empty()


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
        "Library": ".vacant",
        "Noise": ".enhanced",
        "Enrol": ".clips li",
        "Speakers": "summary",
    }
    for view, content in filled.items():
        go_to(page, view)
        if view not in ("Speakers", "Library"):
            choose(page, as_file(f"{'long' * 30}.wav", wav(demo_audio("ada", 2, 3))))
        expect(shown(page, content)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320, view


def test_the_token_is_asked_for_and_opens_the_live_stream_too(visit):
    token = "a/token+of=some-length"
    page, _ = visit("identify", token=token)
    press(page, "Cancel")
    expect(shown(page, ".status")).to_contain_text("Press Token")
    press(page, "Token")
    page.get_by_label("Token", exact=True).fill("wrong")
    press(page, "Continue")
    expect(page.get_by_role("dialog")).to_contain_text("not accepted")
    page.get_by_label("Token", exact=True).fill(token)
    press(page, "Continue")
    expect(page.locator("#engine")).to_have_text("neural engine")
    press(page, "Listen live")
    expect(shown(page, ".verdict strong")).to_have_text("ada")


def test_the_api_docs_work_offline_and_as_they_are_offered(visit):
    page, _ = visit("", path="docs", enrolled=())
    for route, operation in (("speakers/{name}", "enroll"), ("identify", "identify"), ("enhance", "enhance")):
        block = page.locator(f".opblock[id$='-{operation}']")
        block.get_by_text(f"/v1/{route}").click()
        block.get_by_role("button", name="Try it out").click()
        if operation == "enroll":
            block.get_by_placeholder("name").fill("ada")
        block.locator("[data-property-name=audio] [type=file]").set_input_files(demo_clip("ada", 1))
        block.get_by_role("button", name="Execute").click()
        expect(block.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
    expect(block.locator("audio")).to_have_js_property("readyState", 4)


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
