import type { Random } from '../random.ts';
import type { Simulation } from '../simulation.ts';
import type { JobShape } from './jobs.ts';

/** Drawn before the run, and harmless when its subject is missing, so that any steps can be left out. */
export interface Deed {
  readonly words: string;
  /** Says `false` if there was nothing to do it to. */
  perform(simulation: Simulation): unknown;
}

export interface Step extends Deed {
  readonly kind: string;
  /** How long the run goes on before the next step. */
  readonly pauseMs: number;
}

/** What the steps of one scenario are drawn from. */
export interface Cast {
  readonly random: Random;
  readonly jobs: readonly JobShape[];
  /** Grows when a node joins. */
  readonly nodes: string[];
  /** A new one each time, for images and configs. */
  nextNumber(): number;
}

/** By kind: how often it is drawn, and how. */
export type Repertoire = Readonly<Record<string, readonly [weight: number, draw: (cast: Cast) => Deed]>>;
