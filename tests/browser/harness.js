// One headless browser for a file of browser tests, and pages that must behave themselves.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

/** In milliseconds. It only ends a test that hangs, so a crowded machine must never reach it. */
const PATIENCE = 400_000;

function locate(variable, name) {
  const found = execFileSync("sh", ["-c", 'command -v "$0"', process.env[variable] ?? name]);
  return found.toString().trim();
}

/** Starts $FIREFOX, or else the firefox-esr on PATH, and keeps it off the network. */
export function launchFirefox() {
  return firefox.launch({
    // This channel speaks WebDriver BiDi, which needs no patched browser.
    channel: "moz-firefox",
    timeout: PATIENCE,
    executablePath: locate("FIREFOX", "firefox-esr"),
    firefoxUserPrefs: {
      "app.normandy.enabled": false,
      "app.update.disabledForTesting": true,
      "browser.safebrowsing.malware.enabled": false,
      "browser.safebrowsing.phishing.enabled": false,
      "datareporting.healthreport.uploadEnabled": false,
      "datareporting.policy.dataSubmissionEnabled": false,
      "extensions.update.enabled": false,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
      "network.dns.disabled": true,
      "toolkit.telemetry.enabled": false,
    },
  });
}

const UNWANTED_FEATURES = [
  // Each window would load these pages of the browser's own, which take longer than most tests.
  ...["PreloadTopChromeWebUI", "WebUIOmniboxAimPopup", "WebUIOmniboxPopup"],
  // The list replaces Playwright's. Of that, these would drop early input or end a context early,
  ...["AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"],
  // and these would use the network.
  ...["AimEnabled", "DialMediaRouteProvider", "GlobalMediaControls", "LensOverlay", "MediaRouter"],
  ...["NetworkTimeServiceQuerying", "OptimizationHints", "Translate"],
];

/** Starts $CHROMIUM, or else the chromium on PATH, and keeps it off the network. */
export function launch() {
  return chromium.launch({
    executablePath: locate("CHROMIUM", "chromium"),
    timeout: PATIENCE,
    // Scroll bars take room from what must fit.
    ignoreDefaultArgs: ["--hide-scrollbars"],
    args: [
      `--disable-features=${UNWANTED_FEATURES}`,
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND",
    ],
  });
}

/** @param {string} path May end in a "#fragment". */
export function urlOf(path) {
  const [file, fragment] = path.split("#");
  return pathToFileURL(resolve(file)).href + (fragment ? `#${fragment}` : "");
}

/**
 * Opens a file in a new page and runs `use` on it. Fails if the page throws, opens a dialog or
 * asks for anything but a local document or one of `images`, which are paths.
 * @param {import("playwright-core").Browser} browser
 * @param {string} path May end in a "#fragment".
 * @param {(page: import("playwright-core").Page) => Promise<void>} use
 * @param {import("playwright-core").BrowserContextOptions & {images?: string[]}} [options]
 */
export async function withPage(browser, path, use, { images = [], ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, ...options });
  const faults = [];
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on("request", (request) => {
    if (images.some((image) => pathToFileURL(image).href === request.url())) return;
    if (!request.url().startsWith("file:") || !request.isNavigationRequest()) {
      faults.push(`request: ${request.url()}`);
    }
  });
  try {
    await page.goto(urlOf(path));
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}
