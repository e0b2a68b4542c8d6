import { messageOf, systemCodeOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { RunTool } from './host-tools.ts';
import { nodePortMark } from './ruleset.ts';

/**
 * Docker has iptables drop whatever a host would pass on to another, and no table of ours can overrule that. This
 * rule lets connections to a node port through. It goes last, so the operator's own rules still decide first.
 */
export class ForwardPermit {
  readonly #rule: readonly string[];
  readonly #run: RunTool;
  readonly #log: Logger;
  #mayExist: boolean;
  #isChecked = false;
  #problem: string | undefined;

  constructor(owner: string, mayExist: boolean, run: RunTool, log: Logger) {
    const match = `-m conntrack --ctstate DNAT -m connmark --mark ${nodePortMark}/${nodePortMark}`;
    this.#rule = `FORWARD ${match} -m comment --comment ${owner} -j ACCEPT`.split(' ');
    this.#mayExist = mayExist;
    this.#run = run;
    this.#log = log;
  }

  /** The next `set` looks whether the rule is still there. */
  doubt(): void {
    this.#isChecked = false;
  }

  /** Never rejects, since all else works without the rule. */
  async set(isWanted: boolean): Promise<void> {
    if (isWanted ? this.#isChecked : !this.#mayExist) return;
    this.#mayExist = this.#isChecked = isWanted;
    const iptables = (verb: string): Promise<string> => this.#run('iptables', ['-w', '2', verb, ...this.#rule]);
    try {
      const exists = await iptables('-C').then(
        () => true,
        () => false,
      );
      if (exists !== isWanted) await iptables(isWanted ? '-A' : '-D');
    } catch (error) {
      // A host without iptables has no such policy either.
      if (error instanceof Error && systemCodeOf(error.cause) === 'ENOENT') return;
      const problem = messageOf(error);
      if (problem !== this.#problem) this.#log.warn(`Node ports may reach only this node's own pods. ${problem}`);
      this.#problem = problem;
    }
  }
}
