import type { Answer, Lookup } from '../lookup.ts';
import type { Holdings } from './holdings.ts';
import type { Value } from './value.ts';

/** Everything that a template can learn from outside. Rendering does no I/O of its own. */
export interface Sources {
  readonly allocationId: string;
  readonly task: string;
  readonly namespace: string;
  readonly nodeId: string;
  /** The random functions give the same values for the same seed. */
  readonly seed: string;
  nowMs(): number;
  env(name: string): string | undefined;
  /** Absent until it is answered. */
  lookup(lookup: Lookup): Answer | undefined;
  /** Absent while there is no such file. Throws a RoostError for one that may not be read. */
  file(path: string): string | undefined;
  addresses(): readonly InterfaceAddress[];
}

export interface InterfaceAddress {
  readonly name: string;
  readonly address: string;
  readonly prefixLength: number;
  /** The interface carries the default route. */
  readonly isDefault: boolean;
}

/** What a function is given beside its arguments. */
export interface Context {
  readonly sources: Sources;
  /** Rendering goes on, so that one pass finds all that is missing, but its output is thrown away. */
  waitFor(what: string): void;
  charge(steps: number): void;
  /** A whole number from 0 up to, and without, `bound`. */
  random(bound: number): number;
  /** Renders one of the template's own definitions. */
  renderDefined(name: string, dot: Value): string;
  /** Renders another template, with other functions and the same limits. */
  renderNested(source: string, functions: Library): string;
  readonly scratch: Value;
  readonly holdings: Holdings;
}

export type TemplateFunction = (args: readonly Value[], context: Context) => Value;

export type Library = Readonly<Record<string, TemplateFunction>>;
