// The servers and the client inside a private network. See private-network.ts.
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';
import { text } from 'node:stream/consumers';

for (const port of [8001, 8002, 8003]) {
  await once(net.createServer((socket) => socket.end(String(port))).listen(port, '0.0.0.0'), 'listening');
  const socket = dgram.createSocket('udp4');
  socket.on('message', (_, from) => socket.send(String(port), from.port, from.address));
  await once(socket.bind(port), 'listening');
}

const client = dgram.createSocket('udp4');
const askers = {
  tcp: (address, port) => text(net.connect(port, address)),
  udp: (address, port) =>
    new Promise((resolve, reject) => {
      client.once('message', resolve).send('?', port, address, (error) => error && reject(error));
    }),
};
process.on('message', async ({ protocol, address, port }) => {
  process.send(await askers[protocol](address, port).then(String, (error) => error.code));
});
process.on('disconnect', () => process.exit());
process.send('ready');
