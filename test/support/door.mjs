// Runs in a network namespace. It is handed ports that listen outside, and joins each to a host inside.
import { connect } from 'node:net';
import { pipeline } from 'node:stream';

process.on('message', ({ host, port }, server) => {
  server.on('connection', (socket) => pipeline(socket, connect(port, host), socket, () => socket.destroy()));
  process.send('open');
});
process.on('disconnect', () => process.exit());
process.send('ready');
