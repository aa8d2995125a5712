import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { reportPage } from '../../cli/report/page.ts';
import { DAY_MS, isoDate } from '../../model/time.ts';
import { jsonl, Project } from '../support/folder.ts';
import { problemWith, sliceOn, statusWith, streamWith } from '../support/statuses.ts';
import { range } from '../support/world.ts';
import { refusingProxy } from './support/terraform.ts';
import { requireTool } from './support/tools.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

async function chromium() {
  const proxy = (await refusingProxy()).HTTPS_PROXY;
  const browser = await requireTool('playwright-core').chromium.launch({
    executablePath: '/usr/bin/chromium',
    proxy: { server: proxy },
  });
  onTestFinished(() => browser.close());
  return browser;
}

test('in Chromium the report shows each day by state, fetches nothing, and keeps text as text', async () => {
  const project = new Project();
  project.table('events_20260130.jsonl', jsonl(...range(400).map((n) => ({ n }))));
  project.table('events_20260301.jsonl', jsonl(...range(200).map((n) => ({ n }))));
  project.table('events_intraday_20260303.jsonl', jsonl({ n: 1 }));
  await project.run();
  project.table('events_20260301.jsonl', jsonl({ n: 1 }));
  project.table(`events_20260302/${MARKUP}.jsonl`, 'oops');
  await project.run();
  expect(project.local('report', '--out', 'report.html').status).toBe(0);

  const browser = await chromium();
  const page = await browser.newPage({ viewport: { width: 400, height: 800 } });
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(project.path('report.html')).href);

  const days = await page.$$eval('.day[title]', (cells) =>
    cells.map((cell) => [cell.title.split(',')[0], getComputedStyle(cell).backgroundColor]),
  );
  expect(days.map(([title]) => title)).toEqual([
    '2026-03-01: held',
    '2026-03-02: failing',
    '2026-01-30: loaded',
    '2026-03-03: live',
  ]);
  expect(new Set(days.map(([, colour]) => colour)).size).toBe(4);
  expect(await page.locator('.month b').allTextContents()).toEqual([
    '2026-03',
    '2026-02',
    '2026-01',
    '2026-03',
  ]);
  const heights = await page.$$eval('rect', (bars) =>
    bars.map((bar) => bar.getBoundingClientRect().height),
  );
  expect(heights[0] / heights[1]).toBeCloseTo(2);

  expect(await page.locator('.problems .failing').textContent()).toContain(
    `${MARKUP}.jsonl, line 1`,
  );
  expect(await page.locator('img, script').count()).toBe(0);
  expect(await page.locator('.day.missing[aria-label]').count()).toBe(29);
  expect(await page.locator('.gaps').textContent()).toBe(
    '29 missing days: 31 Jan 2026 to 28 Feb 2026',
  );
  expect(await page.locator('body').innerText()).not.toMatch(/`|\dT\d\d:/);
  expect(requests).toHaveLength(1);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
});

test('200 pipelines with three years of days and long texts fit every width, the worst first', async () => {
  const long = 'W'.repeat(255);
  const days = range(1095).map((n) => isoDate(Date.parse('2023-03-10') + n * DAY_MS));
  const streams = [streamWith({ slices: days.map(sliceOn) })];
  const message = `${long.repeat(3)} \`${MARKUP}${long}\` since 2026-03-09T07:05:00.000Z`;
  const awkward = streamWith({
    name: long,
    sink: long,
    waiting: 1000,
    deadLetters: 3,
    behind: 12_000,
    slices: days.toSpliced(10, 2).map(sliceOn),
  });
  const statuses = [
    ...range(198).map((n) => statusWith({ name: String(n), streams })),
    statusWith({
      name: long,
      streams: [awkward],
      problems: [problemWith({ slice: long, message })],
    }),
    statusWith({ name: 'unreadable', streams: [], checkedAt: null, problems: [problemWith()] }),
  ];
  const page = await (await chromium()).newPage();
  await page.setContent(reportPage(statuses));

  const names = await page.locator('.overview a').allTextContents();
  expect(names).toHaveLength(200);
  expect(names.slice(0, 3)).toEqual(['unreadable', long, '1']);
  expect(await page.locator('.verdict').textContent()).toBe('2 of 200 pipelines need a person.');
  // The gap is older than the days that there is room to draw.
  expect(await page.locator('.gaps').textContent()).toContain('2 missing days: 21 Mar 2023');
  expect(await page.locator('body').innerText()).not.toMatch(/`|\dT\d\d:/);
  expect(await page.locator('.problems code').allTextContents()).toContain(MARKUP + long);
  expect(await page.locator('img, script').count()).toBe(0);

  for (const width of [1200, 1000, 720, 320]) {
    await page.setViewportSize({ width, height: 800 });
    const overflowing = await page.$$eval('html, section, table, td, li, figure', (elements) =>
      elements.filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.tagName),
    );
    expect({ width, overflowing }).toEqual({ width, overflowing: [] });
  }
});

// To make the picture again: FIRN_TEST_PICTURE=docs/report.png npm run test:conformance -- report
test("the demo's report, which the README shows, has all four pipelines", async () => {
  const project = new Project();
  expect(project.firn(['demo']).status).toBe(0);
  const demo = ['--local', '.firn-demo', '-c', '.firn-demo/firn.yaml'];
  const report = ['report', '--out', 'report.html', '--now', '2026-03-06T18:05:00Z'];
  expect(project.firn([...report, ...demo]).status).toBe(0);

  const page = await (await chromium()).newPage({ viewport: { width: 1240, height: 900 } });
  await page.goto(pathToFileURL(project.path('report.html')).href);
  expect(await page.locator('.overview a').count()).toBe(4);
  await page.screenshot({ path: process.env.FIRN_TEST_PICTURE ?? project.path('report.png') });
});
