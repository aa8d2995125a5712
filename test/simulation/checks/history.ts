import assert from 'node:assert/strict';
import { deadLettersIn } from '../../../runtime/history/dead-letters.ts';
import { deadLettersFile, eventsFileOf } from '../../../runtime/history/files.ts';
import { asMultiset } from './versions.ts';

/** A reader who queries after every load: no event is there twice, and none that was there is gone. */
export function watchRows(first = []) {
  let before = first;
  return (rows) => {
    const now = new Set(rows);
    assert.equal(now.size, rows.length, 'an event is in the table twice');
    assert.deepEqual(
      before.filter((n) => !now.has(n)),
      [],
      'events have left the table',
    );
    before = rows;
  };
}

/** A run that ends as finished, with no problem, has archived all that the topic had as it began. */
export async function watchCatchingUp({ kafka, archive }, falseClaims, run) {
  const { topicId } = kafka;
  const ends = kafka.logs.map(({ end }) => end);
  const { outcome, problems } = await run();
  if (outcome !== 'finished' || problems.length > 0 || topicId !== kafka.topicId) return;
  const files = (await archive.list('events/')).map(eventsFileOf);
  for (const [partition, end] of ends.entries()) {
    const chain = `${topicId}_${partition}`;
    const isRead =
      end <= kafka.logs[partition].earliest ||
      files.some((it) => it.chain === chain && it.end >= end);
    if (!isRead) falseClaims.push(chain);
  }
}

/** Each event is in the table or a dead letter, once, unless Kafka deleted it before it was read. */
export function checkDelivery(
  { archive, bigQuery, stateBucket, stateObject },
  { good, bad, mendable, deleted, at },
) {
  const state = JSON.parse(stateBucket.objects.get(stateObject).text);
  assert.deepEqual(state.troubles, [], 'the pipeline is still failing');
  assert.deepEqual(
    state.reloads.filter((it) => !it.finishedAt),
    [],
    'a reload is still open',
  );
  assert(bigQuery.state.enabled, 'the transfer is still disabled');

  const deadLetters = [...archive.files.values()]
    .filter(({ name }) => name.startsWith('events/'))
    .map(eventsFileOf)
    .filter((file) => file.deadLetters > 0)
    .flatMap((file) =>
      deadLettersIn(archive.files.get(deadLettersFile('person_events', file)).text).map(
        ({ value, offset, isWithheld }) =>
          isWithheld ? at[`${file.chain}_${offset}`] : Number(/\d+/.exec(value)[0]),
      ),
    );
  for (const [found, produced, what] of [
    [bigQuery.rows, [...good, ...mendable], 'table'],
    [
      deadLetters.filter((n) => !mendable.includes(n) || !bigQuery.rows.includes(n)),
      bad,
      'dead letters',
    ],
  ]) {
    const due = produced.filter((n) => !deleted.has(n) || found.includes(n));
    assert.equal(asMultiset(found), asMultiset(due), `the ${what} and the topic differ`);
  }
}
