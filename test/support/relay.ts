import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';

/** Passes a PostgreSQL server's answers on after a delay, and counts how often a client waited for one. */
export async function startRelay(url: string, delayMs: number) {
  const target = new URL(url);
  let [roundTrips, isAnswered] = [0, true];
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    client.on('data', (data) => {
      if (isAnswered) roundTrips += 1;
      isAnswered = false;
      upstream.write(data);
    });
    upstream.on('data', (data) =>
      setTimeout(() => ((isAnswered = true), client.write(data)), delayMs),
    );
    for (const socket of [client, upstream])
      socket.on('error', () => {}).on('close', () => (client.destroy(), upstream.destroy()));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url: Object.assign(new URL(url), { host }).href,
    close: () => void server.close(),
    async roundTripsOf(call: () => Promise<unknown>) {
      const before = roundTrips;
      await call();
      return roundTrips - before;
    },
  };
}
