import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import * as v from 'valibot';
import { urlOf } from '../listener/addresses.ts';
import { listen } from '../listener/listen.ts';
import { issueCa } from '../security/issue.ts';
import { chooseFounder, isFounder } from './founder.ts';
import { exchangeProofs, meet } from './meet.ts';
import { answerPeer, readMessage, verbOf } from './peer-http.ts';
import type { FreshView } from './peer-protocol.ts';
import { Retries } from './retries.ts';
import type { Plan } from './settings.ts';

export type Bootstrapped =
  { readonly kind: 'found' } | { readonly kind: 'join'; readonly url: string; readonly token: string };

const visitorSchema = v.object({ url: v.pipe(v.string(), v.url()) });

/** Waits until the servers that share a secret have chosen this one to found their cluster, or one of them has it. */
export async function bootstrap(
  plan: Plan,
  urls: readonly string[],
  secret: string,
  log: Logger,
  stop: AbortSignal,
): Promise<Bootstrapped> {
  // Nobody verifies this certificate: the proofs of the secret stand in for that.
  const { key, certificate } = await issueCa();
  const tls = { key: key.export({ type: 'pkcs8', format: 'pem' }).toString(), cert: certificate.toString() };
  const listener = await listen(plan.bind, plan.port, tls, log);
  const url = urlOf('https', plan.addresses.public, listener.port);
  const gathering = new Gathering(plan, url, urls, secret, new Retries(plan.join, log, stop));
  listener.server.on('request', (request, response) => void gathering.answer(request, response));
  try {
    return await gathering.run(stop);
  } finally {
    await listener.close();
  }
}

class Gathering {
  readonly #secret: string;
  readonly #retries: Retries;
  readonly #urls: Set<string>;
  #self: FreshView;

  constructor({ join }: Plan, url: string, urls: readonly string[], secret: string, retries: Retries) {
    this.#secret = secret;
    this.#retries = retries;
    this.#urls = new Set(urls);
    this.#self = { kind: 'fresh', id: randomUUID(), url, expectedServers: join.expectedServers ?? 0, knownUrls: [] };
  }

  answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    return answerPeer(response, async () => {
      if (verbOf(request) !== 'meet') {
        throw new RoostError('unavailable', 'This server has no cluster yet. It is waiting for other servers.');
      }
      exchangeProofs(request, response, this.#secret);
      const { url } = await readMessage(request, visitorSchema);
      if (!this.#urls.has(url)) this.#retries.hurry();
      this.#urls.add(url);
      return this.#self;
    });
  }

  async run(stop: AbortSignal): Promise<Bootstrapped> {
    for (;;) {
      const others = new Map<string, FreshView>();
      const problems: string[] = [];
      let joinable: Bootstrapped | undefined;
      const visit = async (url: string): Promise<void> => {
        const met = await meet(url, this.#self.url, this.#secret, stop);
        if (met.kind === 'member') joinable = { kind: 'join', url, token: met.token };
        else if (met.id !== this.#self.id) others.set(met.id, met);
      };
      await Promise.all(
        [...this.#urls].map((url) => visit(url).catch((error) => problems.push(`${url}: ${messageOf(error)}`))),
      );
      if (joinable) return joinable;
      if (this.#weigh([...others.values()], problems)) return { kind: 'found' };
      const { expectedServers } = this.#self;
      const seen =
        expectedServers > 0 ? `${others.size + 1} of ${expectedServers} servers are here` : 'none has a cluster';
      await this.#retries.wait([seen, ...problems.sort()].join('; '), others.size > 0);
    }
  }

  /** Makes this round's choice, and tells whether this server is the founder. */
  #weigh(others: readonly FreshView[], problems: string[]): boolean {
    for (const other of others) for (const url of [other.url, ...other.knownUrls]) this.#urls.add(url);
    this.#self = { ...this.#self, knownUrls: others.map(({ url }) => url) };
    const { expectedServers, choice } = this.#self;
    if (expectedServers === 0) return false;
    const electors = others.filter((other) => other.expectedServers > 0);
    const odd = electors.filter((other) => other.expectedServers !== expectedServers);
    problems.push(...odd.map((other) => `${other.url}: its bootstrap_expect is ${other.expectedServers}`));
    if (odd.length > 0) return false;
    this.#self = { ...this.#self, choice: chooseFounder(this.#self, electors) };
    // Support counts only if it was seen while this server was already standing.
    return choice?.id === this.#self.id && isFounder(this.#self, electors);
  }
}
