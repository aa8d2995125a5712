import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { startKafka } from '../test/conformance/support/kafka.ts';
import { hasSamples, samplePath } from '../test/support/samples.ts';
import { contexts, described, event, payload, snowplowConfig } from '../test/support/snowplow.ts';
import { range } from '../test/support/world.ts';
import { CAN_PIN, inFolder, rounded, selfTimed, sideBySide, verdict } from './support.ts';

const BACKLOG = 50_000;
/** The loader's target, as a share of its transform's rate. */
const SHARE = 0.65;
const filled = (names, value) =>
  Object.fromEntries(names.split(' ').map((name, at) => [name, value(at)]));

/** A web event of about 2 KB, with four entities, some nulls, and an id past 2^53 in every tenth. */
const webEvent = (n) =>
  event(n, {
    ...filled(
      'etl_tstamp dvce_created_tstamp dvce_sent_tstamp derived_tstamp',
      (at) => `2026-03-10 11:59:5${at}.${100 + (n % 900)}`,
    ),
    ...filled(
      'app_id platform event name_tracker v_tracker user_id domain_userid network_userid domain_sessionid geo_city geo_region_name page_urlhost page_urlpath br_lang os_timezone event_vendor event_name event_fingerprint',
      (at) => `value-${at}-${n}`,
    ),
    ...filled(
      'br_viewwidth br_viewheight doc_width doc_height dvce_screenwidth dvce_screenheight domain_sessionidx',
      (at) => at + (n % 1000),
    ),
    br_cookies: 1,
    geo_latitude: 50.9375,
    geo_longitude: 6.9603,
    page_title: `Köln, "page" ${n}`,
    page_url: `https://shop.example.com/products/${n}?utm_source=newsletter&utm_medium=email`,
    useragent:
      'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36',
    contexts: contexts(
      described('com.acme/web_page/1-0-0', { id: `page-${n}` }),
      described(
        'com.acme/user/1-0-2',
        `{"id":${n % 10 ? n : '9007199254740993'},"plan":"pro","team":null}`,
      ),
      described(
        'org.w3/PerformanceTiming/1-0-0',
        filled(
          'navigationStart fetchStart connectStart connectEnd requestStart responseEnd domComplete loadEventEnd',
          (at) => 1.77e12 + n + at,
        ),
      ),
    ),
    derived_contexts: contexts(
      described('com.acme/agent/1-0-0', {
        family: 'Chrome',
        major: '140',
        patch: null,
        os: 'Linux',
      }),
    ),
    unstruct_event: payload(
      described('com.acme/link_click/1-0-1', {
        targetUrl: `https://example.com/${n}`,
        classes: ['a', 'b'],
      }),
    ),
  });

async function compareRates(folder) {
  const sample = () => [
    readFileSync(samplePath('samples/snowplow/01-page-view-with-entities.tsv'), 'utf8'),
  ];
  const sets = {
    generated: () => range(1000).map(webEvent),
    ...(hasSamples && { "Snowplow's sample": sample }),
  };
  const rows = [];
  for (const [events, make] of Object.entries(sets)) {
    const file = path.join(folder, 'events.tsv');
    writeFileSync(file, make().join('\n'));
    const measure = (mode) => () => selfTimed(['bench/snowplow-transform.js', mode, file]);
    const { firn, ...peers } = await sideBySide(
      {
        firn: measure('firn'),
        'SDK, to objects': measure('objects'),
        'SDK, to a body': measure('body'),
      },
      5,
    );
    for (const [peer, { seconds, count }] of Object.entries(peers)) {
      const ratio = rounded(seconds / firn.seconds);
      rows.push({
        events,
        'Firn a second': Math.round(firn.count / firn.seconds),
        peer,
        'its rate': Math.round(count / seconds),
        ratio,
        'at least 1': verdict(ratio >= 1),
      });
    }
  }
  console.table(rows);
}

/** Puts the same events into four partitions and into a file. */
async function makeBacklog(kafka, folder, events) {
  const topic = `events-${events}`;
  const file = path.join(folder, `${topic}.tsv`);
  await kafka.createTopic(topic, 4);
  await kafka.producer(async (producer) => {
    for (let first = 0; first < events; first += 250) {
      const partition = (first / 250) % 4;
      const lines = range(250, first).map(webEvent);
      appendFileSync(file, `${lines.join('\n')}\n`);
      await producer.send({
        messages: lines.map((line) => ({ topic, partition, value: Buffer.from(line) })),
      });
    }
  });
  const config = JSON.stringify(snowplowConfig({ kafka: { brokers: kafka.brokers, topic } }));
  return { events, file, config };
}

async function compareWithTransform({ events, file, config }, onOneCore) {
  const measure = (args) => async () => {
    const result = await selfTimed(args, {}, { onOneCore });
    if (result.count !== events)
      throw new Error(`${args.join(' ')} made rows of ${result.count} of ${events} events`);
    return result;
  };
  const { loader, transform } = await sideBySide({
    loader: measure(['--import', 'tsx', 'bench/snowplow-backlog.js', config]),
    transform: measure(['bench/snowplow-backlog-transform.js', file]),
  });
  const share = transform.seconds / loader.seconds;
  return {
    backlog: events,
    cores: onOneCore ? 1 : availableParallelism(),
    'loader a second': Math.round(events / loader.seconds),
    'its transform': Math.round(events / transform.seconds),
    share: rounded(share),
    [`at least ${SHARE}`]: verdict(share >= SHARE),
    'share until the last request': rounded(transform.seconds / loader.sendingSeconds),
    'peak MB': loader.megabytes,
  };
}

async function compareBacklogs(folder) {
  const kafka = await startKafka();
  try {
    const small = await compareWithTransform(await makeBacklog(kafka, folder, BACKLOG), false);
    const backlog = await makeBacklog(kafka, folder, 10 * BACKLOG);
    const large = await compareWithTransform(backlog, false);
    // The deployed worker has one core, which also has to compress and collect garbage.
    const deployed = CAN_PIN ? [await compareWithTransform(backlog, true)] : [];
    console.table([small, large, ...deployed]);
    if (!CAN_PIN) console.log('One core is not measured, since that needs Linux.');
    const growth = rounded(large['peak MB'] / small['peak MB']);
    console.log(`Ten times the backlog takes ${growth} times the memory.`);
  } finally {
    kafka.stop();
  }
}

export default async function snowplow() {
  await inFolder(compareRates);
  await inFolder(compareBacklogs);
}
