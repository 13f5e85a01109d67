"""Prints what Chromium makes of a report and of a video, and leaves a screenshot of each."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

report, video = (Path(name).as_uri() for name in sys.argv[1:])
chromium = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("install Chromium")
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1280, "height": 800})
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(report)
    page.screenshot(path="report.png", full_page=True)
    found = {
        "requests": [url for url in requests if url != report],
        "errors": list(errors),
        "text": page.inner_text("body"),
    }
    found["widths"] = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    page.set_viewport_size({"width": 400, "height": 800})
    found["narrow_width"] = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size({"width": 1920, "height": 880})
    page.goto(video)
    found["video"] = page.evaluate("""async () => {
        const video = document.querySelector("video");
        video.muted = true, video.controls = false, video.currentTime = 0;
        await video.play();
        await new Promise((ended, failed) => { video.onended = ended; video.onerror = failed; });
        return [video.videoWidth, video.videoHeight, video.currentTime];
    }""")
    page.screenshot(path="video.png")
print(json.dumps(found))
