import { type Clock, sleep } from '@roost/shared/clock';
import { describeMissingConsent } from '@roost/shared/consent';
import { RoostError } from '@roost/shared/errors';
import type { HostOrder, HostReport } from '@roost/shared/host-update';
import type { Logger } from '@roost/shared/log';
import type { HostUpdateSettings } from '../../settings.ts';
import { advance, begin, withOutcome } from './attempt.ts';
import { type Host, openHost } from './host.ts';
import { type Journal, openJournal } from './journal.ts';
import { explain } from './steps.ts';

export interface UpdaterOptions {
  /** For the journal and the backups. */
  readonly folder: string;
  readonly isAllowed: boolean;
  readonly settings: HostUpdateSettings;
  readonly clock: Clock;
  readonly log: Logger;
  onReport(report: HostReport): void;
}

const retryDelayMs = 10_000;

/** Carries out one attempt at a time, each to its end. */
export class Updater {
  readonly #journal: Journal;
  readonly #options: UpdaterOptions;
  readonly #closing = new AbortController();
  #order: HostOrder | undefined;
  #working = Promise.resolve();
  /** The journal's report when it was last said, so that a retry does not unsay why it is stuck. */
  #lastRecorded: HostReport | undefined;
  #lastSaid = '';

  static async open(options: UpdaterOptions): Promise<Updater> {
    return new Updater(await openJournal(options.folder), options);
  }

  constructor(journal: Journal, options: UpdaterOptions) {
    this.#journal = journal;
    this.#options = options;
  }

  /** Finishes what the journal holds, and then begins this order, unless it was begun before or is withdrawn by then. */
  follow(order: HostOrder | undefined): void {
    this.#order = order;
    this.#working = this.#working.then(() => this.#work());
  }

  /** Stops where it is, as a crash would. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#working;
  }

  async #work(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      try {
        if (!(await this.#takeStep())) return;
      } catch (error) {
        if (signal.aborted) return;
        this.#sayStuck(explain(error));
        await sleep(this.#options.clock, retryDelayMs, signal).catch(() => {});
      }
    }
  }

  /** Returns whether there was anything to do. */
  async #takeStep(): Promise<boolean> {
    const { report, work } = this.#journal.current();
    const order = this.#order;
    if (report && report !== this.#lastRecorded) this.#say(report);
    this.#lastRecorded = report;
    if (report && work) await advance(report, work, await this.#openHost(), (news) => this.#say(news));
    else if (order && order.attemptId !== report?.attemptId) await this.#begin(order);
    else return false;
    return true;
  }

  async #begin(order: HostOrder): Promise<void> {
    let host: Host;
    try {
      host = await this.#openHost();
    } catch (error) {
      const report = { attemptId: order.attemptId, step: 'apply', outcome: 'failed', output: '' } as const;
      return this.#journal.record({ report: withOutcome(report, 'failed', explain(error)) });
    }
    await host.files.keepOnly(this.#journal.current().originals.paths.map(({ entry }) => entry));
    await begin(order, host);
  }

  async #openHost(): Promise<Host> {
    const { folder, isAllowed, settings, clock } = this.#options;
    if (!isAllowed) {
      throw new RoostError('forbidden', `This node cannot be updated: ${describeMissingConsent('host_updates')}.`);
    }
    return openHost(folder, { journal: this.#journal, settings, clock, signal: this.#closing.signal });
  }

  /** The attempt stays pending, since `failed` would promise that the previous files are back. */
  #sayStuck(problem: string): void {
    const { report, work } = this.#journal.current();
    const attemptId = work ? report?.attemptId : this.#order?.attemptId;
    const stuck = { step: (work && report?.step) ?? 'apply', outcome: 'pending', output: '' } as const;
    if (attemptId === undefined) return;
    this.#say(withOutcome({ attemptId, ...stuck }, 'pending', `${problem}\n${work?.failure ?? ''}`.trim()));
  }

  #say(report: HostReport): void {
    if (JSON.stringify(report) === this.#lastSaid) return;
    this.#lastSaid = JSON.stringify(report);
    const { attemptId, step, outcome, output } = report;
    this.#options.log[output ? 'error' : 'info']({ attemptId, output }, `Host update: ${step} ${outcome}`);
    this.#options.onReport(report);
  }
}
