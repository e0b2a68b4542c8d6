import { expect, test } from 'vitest';
import { parseAgentFrame } from './protocol.ts';

test.each([
  [{ type: 'hello' }, 'protocol is missing'],
  [{}, 'type is missing'],
  [{ type: 'reports', reports: [{}] }, 'reports.0.id is missing'],
  [{ type: 'hello', protocol: 'hunter2' }, 'protocol should be number'],
])('the frame %j is refused: %s', (frame, fault) => {
  expect(() => parseAgentFrame(JSON.stringify(frame))).toThrow(`Malformed frame: ${fault}.`);
});
