import { hash } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterTest, POSTGRES_URL } from './stores';

/** As its text, or as the name under which it is prepared. */
const COMMIT = ['commit\0', hash('sha1', 'commit')];

/**
 * Forwards to the test server. `onCommit` lets the next COMMIT through, and is then given the
 * client's socket in place of the answer. `stall()` silences the connections that are open now.
 */
export async function newProxy() {
  const target = new URL(POSTGRES_URL);
  const links = [];
  const proxy = {
    onCommit: undefined,
    stall: () => links.forEach((link) => (link.isStalled = true)),
  };
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const upstream = connect(Number(target.port || 5432), target.hostname);
    const link = { client, upstream, isStalled: false };
    links.push(link);
    let answer = (data) => client.write(data);
    client.on('data', (data) => {
      if (proxy.onCommit && COMMIT.some((bytes) => data.includes(bytes))) {
        const { onCommit } = proxy;
        [answer, proxy.onCommit] = [() => onCommit(client), undefined];
      }
      if (!link.isStalled) upstream.write(data);
    });
    upstream.on('data', (data) => link.isStalled || answer(data));
    for (const event of ['end', 'close']) client.on(event, () => link.isStalled || upstream.end());
    upstream.on('close', () => link.isStalled || client.destroy());
    for (const socket of [client, upstream]) socket.on('error', () => {});
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const end = () => {
    server.close();
    for (const { client, upstream } of links) [client, upstream].forEach((each) => each.destroy());
  };
  afterTest(end);
  return Object.assign(proxy, {
    end,
    url: Object.assign(new URL(POSTGRES_URL), { host: `127.0.0.1:${server.address().port}` }).href,
  });
}

/** An ErrorResponse message of PostgreSQL's protocol. */
export function errorResponse(severity, code, message) {
  const fields = Buffer.from(`S${severity}\0V${severity}\0C${code}\0M${message}\0\0`);
  const head = Buffer.from('E\0\0\0\0');
  head.writeInt32BE(fields.length + 4, 1);
  return Buffer.concat([head, fields]);
}
