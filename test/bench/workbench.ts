/** The page in Chromium, timed by the page itself: from an input event to the frame that answers it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import { CHROMIUM, graphedSamples, stopRecording } from '../e2e/workbench.ts';
import { serve } from '../support/cli.ts';
import { until } from '../support/machine.ts';
import { start } from '../support/subjects.ts';
import { busyPython, repeatedCapture } from './many-samples.ts';
import { target } from './measure.ts';

const SAMPLES = 1_000_000;
const THREADS = 16;
const TURNS = 11;
const BOX_HEIGHT = 17;
const GRAPH = 'canvas[aria-label^="Flame graph"]';
const REST_MS = 500;

/** Runs in the page. It notes each input, and each stack and flame graph as it is drawn. */
function observe(samples) {
  const times = (window.times = { input: 0, seen: [] });
  for (const type of ['pointerup', 'dblclick', 'keydown'])
    addEventListener(type, (event) => (times.input = event.timeStamp), { capture: true });
  const textOf = (selector) => document.querySelector(selector)?.textContent;
  const graph = () => document.querySelector('canvas[aria-label^="Flame graph"]');
  const readers = {
    graph: () => graph()?.dataset.drawn,
    whole: () => Number(/\d+/.exec(graph()?.ariaLabel ?? '')?.[0]) >= samples || undefined,
    decision: () => textOf('[data-test=decided-frame]'),
  };
  const last = {};
  new MutationObserver(() => {
    for (const [what, read] of Object.entries(readers)) {
      if (last[what] === (last[what] = read()) || last[what] === undefined) continue;
      requestAnimationFrame(() => times.seen.push({ what, at: performance.now() }));
    }
  }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** Milliseconds from the last input of `act` until `what` has changed. */
async function timeOf(page, what, act) {
  await page.evaluate(() => (window.times.seen = []));
  await act();
  // Asking at once would take the processor from what is being timed.
  await sleep(REST_MS);
  return timeUntil(page, what);
}

async function timeUntil(page, what) {
  const answer = await page.waitForFunction(
    (wanted) => {
      const { input, seen } = window.times;
      const found = seen.find(({ what, at }) => what === wanted && at > input);
      return found && found.at - input;
    },
    what,
    { polling: 200, timeout: 120_000 },
  );
  return answer.jsonValue();
}

async function report(label, atMost, measure) {
  const times = [];
  for (let turn = 0; turn < TURNS; turn++) times.push(await measure(turn));
  times.sort((a, b) => a - b);
  target(`${label} (slowest ${Math.round(times.at(-1))} ms), median`, times[TURNS >> 1], {
    atMost,
    unit: ' ms',
  });
}

async function boxAt(page, depth) {
  const { x, y, width } = await page.locator(GRAPH).boundingBox();
  return [x + width / 2, y + BOX_HEIGHT * (depth + 0.5)];
}

/** The first frames are in every stack, so each of these boxes holds all samples. */
const select = (page) => async (turn) => {
  const place = await boxAt(page, turn % 3);
  return timeOf(page, 'decision', () => page.mouse.click(...place));
};

const zoom = (page) => async (turn) => {
  await page.mouse.click(...(await boxAt(page, turn % 3)));
  await sleep(REST_MS);
  return timeOf(page, 'graph', () => page.keyboard.press('Enter'));
};

async function openPage(browser, server) {
  const page = await browser.newPage({ viewport: { width: 1600, height: 950 } });
  await page.addInitScript(observe, SAMPLES);
  await page.goto(server.url);
  return page;
}

async function load(browser, server, capture) {
  const page = await openPage(browser, server);
  await page.getByRole('button', { name: 'Open…' }).click();
  await page.getByRole('dialog').getByRole('textbox').fill(capture);
  const first = await timeOf(page, 'graph', () => page.keyboard.press('Enter'));
  return { page, first: first / 1000, all: (await timeUntil(page, 'whole')) / 1000 };
}

async function largeCapture(browser, capture) {
  await using server = await serve();
  const { page, first, all } = await load(browser, server, capture);
  target('a million samples: first flame graph', first, { atMost: 3, unit: ' s' });
  console.log(`  all of them in it: ${all.toFixed(1)} s`);
  await page.locator('progress').first().waitFor({ state: 'detached' });
  await sleep(4 * REST_MS);

  await report('selecting a box, to its decision', 100, select(page));
  await report('zooming', 100, zoom(page));
  const axis = await page.locator('[data-test=time-axis]').boundingBox();
  await report('selecting a time range, to its graph', 100, (turn) =>
    timeOf(page, 'graph', async () => {
      await page.mouse.move(axis.x + 5, axis.y + 5);
      await page.mouse.down();
      await page.mouse.move(axis.x + axis.width * (0.95 - turn / 50), axis.y + 5);
      await sleep(REST_MS);
      await page.mouse.up();
    }),
  );
  await page.close();
  return all;
}

async function besideOlder(browser, capture, seconds) {
  const script = process.env.UNSPOOL_BENCH_OLDER;
  if (!script) return console.log('  beside an older build: skipped: needs UNSPOOL_BENCH_OLDER');
  await using server = await serve({ script });
  const { page, all } = await load(browser, server, capture);
  target(`share of the older build's ${all.toFixed(1)} s`, seconds / all, { atMost: 0.25 });
  await page.close();
}

async function liveRecording(browser) {
  const [python, ...args] = busyPython(120);
  await using subject = await start(python, args);
  await using server = await serve('--pid', subject.pid);
  const page = await openPage(browser, server);
  await until(async () => (await graphedSamples(page)) > 3000, 'samples');
  await report('while recording: selecting a box', 100, select(page));
  await stopRecording(page);
  await page.close();
}

/**
 * `UNSPOOL_BENCH_CAPTURE` names a million-sample capture of CPython to use, and saves making one.
 * `UNSPOOL_BENCH_OLDER` names the unspool.cjs of a build to compare with.
 */
export default async function workbench() {
  if (!CHROMIUM.executablePath) return console.log('  skipped: needs Chromium');
  const capture = process.env.UNSPOOL_BENCH_CAPTURE ?? (await repeatedCapture(SAMPLES, THREADS));
  await using browser = await chromium.launch(CHROMIUM);
  await besideOlder(browser, capture, await largeCapture(browser, capture));
  await liveRecording(browser);
}
