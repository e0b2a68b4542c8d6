import { once } from 'node:events';
import tls from 'node:tls';
import { issueCa, issueServerCertificate } from '@roost/control/security/issue';
import { expect, onTestFinished, test } from 'vitest';
import { apiAt } from './api.ts';

const [ca, otherCa] = await Promise.all([issueCa(), issueCa()]);
const nextYear = new Date(Date.now() + 365 * 86_400_000);

/** It always presents the trusted CA in its chain, as anyone could. */
async function call(issuer, names: string[], notAfter: Date, caCert = `${ca.certificate}`) {
  const own = await issueServerCertificate(issuer, names, notAfter, 'server');
  let heard = '';
  const server = tls.createServer(
    { key: own.key.export({ type: 'pkcs8', format: 'pem' }), cert: `${own.certificate}${ca.certificate}` },
    (socket) => {
      socket.on('error', () => {});
      socket.on('data', (bytes) => {
        heard += bytes;
        socket.end('HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"done"');
      });
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = new URL(`https://127.0.0.1:${server.address().port}`);
  const api = apiAt({ url, token: 'hunter2', caCert, namespace: undefined });
  const outcome = await api.put('/jobs').catch(({ message }) => message);
  await once(server.close(), 'close');
  return { outcome, hasToken: heard.includes('hunter2') };
}

// A file of several CAs goes to OpenSSL, which must agree.
const spare = await issueCa();
const files = { 'one CA': `${ca.certificate}`, 'two CAs': `${spare.certificate}${ca.certificate}` };

test.each(Object.entries(files))('with %s, only a server of the cluster is sent the token', async (_, file) => {
  const refused = (words: RegExp) => ({ outcome: expect.stringMatching(words), hasToken: false });
  expect(await call(ca, ['127.0.0.1'], nextYear, file)).toEqual({ outcome: 'done', hasToken: true });
  expect(await call(otherCa, ['127.0.0.1'], nextYear, file)).toEqual(refused(/^Cannot trust the server/));
  // This one names the trusted CA as its issuer, but another key has signed it.
  const forger = { key: otherCa.key, certificate: ca.certificate };
  expect(await call(forger, ['127.0.0.1'], nextYear, file)).toEqual(refused(/^Cannot trust the server/));
  expect(await call(ca, ['192.0.2.1'], nextYear, file)).toEqual(refused(/is not for the name 127.0.0.1/));
  expect(await call(ca, ['127.0.0.1'], new Date(Date.now() - 1000), file)).toEqual(refused(/^Cannot trust.*expired/));
});
