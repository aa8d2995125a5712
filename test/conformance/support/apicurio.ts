import { Front, forward } from './front.ts';
import { freePort, startServer } from './tools.ts';

const JAR = '.tools/apicurio/apicurio-registry-app-2.3.1.Final-runner.jar';
const CONFLUENT_API = '/apis/ccompat/v6';

export const REGISTRY_USER = { username: 'firn', password: 'registry-only-for-tests' };

/** A real registry on loopback, in memory. `url` is its copy of Confluent's API. */
export async function startApicurio() {
  const port = await freePort();
  const options = [
    '-Xmx384m',
    '-XX:TieredStopAtLevel=1',
    '-Dquarkus.http.host=127.0.0.1',
    `-Dquarkus.http.port=${port}`,
  ];
  const server = await startServer('java', [...options, '-jar', JAR], port, {
    env: { ENABLE_SENTRY: 'false', SENTRY_DSN: '' },
  });
  const url = server.url + CONFLUENT_API;
  return {
    url,
    ownApi: `${server.url}/apis/registry/v2`,
    /** Returns the id. */
    async register(subject, schema) {
      const response = await fetch(`${url}/subjects/${subject}/versions`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ schema: JSON.stringify(schema) }),
      });
      if (!response.ok) throw new Error(await response.text());
      return (await response.json()).id;
    },
    async stop() {
      server.stop();
      await server.exited;
    },
  };
}

const GUID_START = 'f1e2d3c4-b5a6-4978-8a9b-';

/** Adds the GUIDs that Apicurio lacks. Each ends in its schema's id. */
export const withGuids = ({ url }) =>
  new Front(async (request) => {
    const [, id] = request.url.split(`/schemas/guids/${GUID_START}`);
    if (id) return forward(url, { ...request, url: `/schemas/ids/${Number(id)}` });
    const reply = await forward(url, request);
    if (request.method !== 'POST' || reply.status !== 200) return reply;
    const json = JSON.parse(reply.body);
    return { json: { ...json, guid: GUID_START + String(json.id).padStart(12, '0') } };
  }).listen();

/** Adds a Basic login. A refusal repeats what was sent, as a careless gateway would. */
export const withLogin = ({ url }) =>
  new Front((request) => {
    const sent = request.headers.authorization ?? '';
    if (sent === `Basic ${btoa(`${REGISTRY_USER.username}:${REGISTRY_USER.password}`)}`)
      return forward(url, request);
    const message = `no access with ${sent} (${atob(sent.replace('Basic ', ''))})`;
    return { status: 401, json: { error_code: 401, message } };
  }).listen();

/** Answers 503 while its `isDown` is set. */
export async function withOutage({ url }) {
  const front = new Front((request) =>
    front.isDown ? { status: 503, json: {} } : forward(url, request),
  );
  return front.listen();
}
