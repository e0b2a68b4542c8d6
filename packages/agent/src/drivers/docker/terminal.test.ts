import { once } from 'node:events';
import { createServer } from 'node:http';
import path from 'node:path';
import { systemClock } from '@roost/shared/clock';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../testing/scratch-folder.ts';
import { findEndpoints } from './endpoint.ts';
import { Engine } from './engine.ts';
import { attachInside } from './terminal.ts';

test('output that the engine sends after the end of the input still arrives, with stderr apart', async () => {
  const frame = (descriptor: number, text: string) =>
    Buffer.concat([Buffer.of(descriptor, 0, 0, 0, 0, 0, 0, text.length), Buffer.from(text)]);
  const server = createServer((_, response) => response.end('{"Id":"e1","Running":false,"ExitCode":7}'));
  server.on('upgrade', (_, socket) => {
    let heard = '';
    socket.write('HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n');
    socket.on('data', (chunk) => {
      heard += chunk;
    });
    socket.on('end', () => socket.end(Buffer.concat([frame(1, heard.slice(-5)), frame(2, 'oops')])));
  });
  const file = path.join(scratchFolder(), 'engine.sock');
  await once(server.listen(file), 'listening');
  const over = new AbortController();
  onTestFinished(() => {
    over.abort();
    server.close();
  });

  const engine = new Engine(findEndpoints(`unix://${file}`, {})[0], undefined, systemClock);
  const options = { command: ['cat'], terminal: undefined };
  const attached = await attachInside({ engine, id: 'c1' }, options, systemClock, over.signal);
  attached.stdin.write('hello');
  attached.endInput();
  const outputs = [];
  for await (const { kind, data } of attached.output) outputs.push(`${kind}: ${data}`);
  expect(outputs).toEqual(['stdout: hello', 'stderr: oops']);
  expect(await attached.exitCode()).toBe(7);
});
