import { expect, test } from 'vitest';
import { checkConfig } from '../../model/config/check.ts';
import { managedKafkaRoles } from '../../model/managed-kafka.ts';
import { configWarnings } from '../../model/pipelines.ts';
import { historyConfig, historyWith } from '../support/config.ts';
import { resourcesOf, synth } from '../support/synth.ts';

const tokenUrl = 'https://login.example.com/token';
const keyless = (project) => ({
  brokers: [`bootstrap.events.us-central1.managedkafka.${project}.cloud.goog:9092`],
  sasl: 'OAUTHBEARER',
  oauth: 'google',
});
const registryIn = (project) => ({
  url: `https://managedkafka.googleapis.com/v1/projects/${project}/locations/l/schemaRegistries/r`,
  oauth: 'google',
});
const inOwnProject = { kafka: keyless('acme-data'), schemaRegistry: registryIn('acme-data') };

test("the runtime is granted Google's Kafka in its own project, and a registry's secret", () => {
  const schemaRegistry = { ...registryIn('acme-data'), secret: 'registry' };
  const stacks = synth(historyConfig({ ...inOwnProject, schemaRegistry }));
  const grants = resourcesOf(stacks, 'google_project_iam_member');
  expect(grants.filter(({ role }) => role.includes('managedkafka'))).toMatchObject([
    { project: 'acme-data', role: 'roles/managedkafka.client' },
    { project: 'acme-data', role: 'roles/managedkafka.schemaRegistryViewer' },
  ]);
  expect(resourcesOf(stacks, 'google_secret_manager_secret_iam_member')).toMatchObject([
    { secret_id: 'registry' },
  ]);
});

test.each([
  { kafka: keyless('acme-data-2'), schemaRegistry: registryIn('acme-data-2') },
  { ...inOwnProject, retired: true },
  { kafka: { brokers: keyless('acme-data').brokers, secret: 'certificate' } },
])('no role is granted for %j', (pipeline) => {
  expect(managedKafkaRoles(historyWith(pipeline))).toEqual([]);
});

test("Google's token for another's broker is warned of", () => {
  const warnings = (kafka) => configWarnings(checkConfig(historyConfig({ kafka })));
  expect(warnings(keyless('other'))).toEqual([]);
  expect(warnings({ ...keyless(''), brokers: ['kafka.example.com:9092'] })).toEqual([
    expect.stringContaining("the runtime's Google token to kafka.example.com"),
  ]);
});

test.each([
  [{}, 'kafka.oauth is missing; write google'],
  [{ sasl: 'PLAIN', oauth: 'google' }, 'needs sasl: OAUTHBEARER'],
  [{ oauth: 'Google' }, 'is not an OAuth login'],
  [{ oauth: 'google', tls: false }, 'Google token unencrypted'],
  [{ oauth: { tokenUrl }, secret: undefined }, 'holds clientId and clientSecret'],
  [{ oauth: { scope: 'a' } }, 'a mapping with tokenUrl'],
  [{ oauth: { tokenUrl: 'http://login.example.com' } }, 'secret unencrypted; use https'],
  [{ oauth: { tokenUrl: 'https://a:hush@login.example.com' } }, 'oauth.tokenUrl has a login'],
  [{ oauth: { tokenUrl: `${tokenUrl}?client_secret=hush` } }, 'oauth.tokenUrl has a login'],
  [{ oauth: { tokenUrl, clientSecret: 'hush' } }, 'oauth.clientSecret is not a known key'],
  [{ oauth: { tokenUrl, scopes: 'a' } }, 'did you mean scope?'],
  [{ oauth: { tokenUrl, extensions: { auth: 'a' } } }, 'has a name that SASL does not allow'],
  [{ oauth: { tokenUrl, extensions: { a: 'b\u0001c' } } }, "is not an extension's value"],
])('the login %j is refused', (login, message) => {
  const kafka = { brokers: ['b:1'], sasl: 'OAUTHBEARER', secret: 'kafka', ...login };
  expect(() => historyWith({ kafka })).toThrow(message);
  expect(() => historyWith({ kafka })).not.toThrow('hush');
});
