import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

/** A loopback server. `answer` gives `[status, body, headers]`, or nothing to stay silent. */
export async function startHttp(answer, tls?) {
  const requests = [];
  async function serve(incoming, response) {
    const request = { url: incoming.url, headers: incoming.headers, body: await text(incoming) };
    requests.push(request);
    const [status, body, headers] = (await answer(request)) ?? [];
    if (!status) return;
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  }
  const server = tls ? https.createServer(tls, serve) : http.createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`,
    requests,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
