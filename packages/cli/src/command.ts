import type { Flags, FlagValues } from './flags.ts';

/** What a file under commands/ exports. `catalog.ts` gives it its name. */
export interface CommandSpec<F extends Flags = Flags> {
  readonly summary: string;
  /** Further help, such as exit codes. */
  readonly details?: string;
  /** Such as `<file>` or `<job> [version]`. */
  readonly args?: string;
  /** All that follows its first argument is another program's, flags too. */
  readonly endsInCommand?: boolean;
  readonly flags: F;
  readonly examples: readonly string[];
  /** The exit code of an error, where that is not 1. */
  readonly errorExitCode?: number;
  /** Returns the exit code. */
  run(flags: FlagValues<F>, ...args: string[]): Promise<number>;
}

/** Only lets TypeScript work out the types of the flags' values. */
export function defineCommand<F extends Flags>(spec: CommandSpec<F>): CommandSpec<F> {
  return spec;
}

export const exitCodes = { ok: 0, failed: 1, unplaced: 2, needsOperator: 3 } as const;
