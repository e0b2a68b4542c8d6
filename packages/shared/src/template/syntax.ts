export interface ParsedTemplate {
  readonly body: Body;
  readonly definitions: ReadonlyMap<string, Body>;
  /** Every use of a function, in any branch. */
  readonly calls: readonly Call[];
}

export interface Call {
  readonly name: string;
  readonly line: number;
  /** A piped value comes last. Absent where an argument is not a string literal. */
  readonly literals: readonly (string | undefined)[];
}

export type Body = readonly Statement[];

export type Statement = { readonly line: number } & (
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'print'; readonly pipeline: Pipeline }
  | { readonly kind: 'break' | 'continue' }
  | { readonly kind: 'template'; readonly name: string; readonly pipeline: Pipeline | undefined }
  | Branch
);

export interface Branch {
  readonly kind: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: Body;
  readonly otherwise: Body;
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** `=`, where `:=` declares. */
  readonly isAssignment: boolean;
  readonly commands: readonly Command[];
}

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

/** A term, and the fields or methods that follow it. */
export type Operand = { readonly line: number; readonly fields: readonly string[] } & Term;

export type Term =
  | { readonly kind: 'dot' }
  | { readonly kind: 'literal'; readonly value: string | bigint | number | boolean | null }
  | { readonly kind: 'variable' | 'function'; readonly name: string }
  | { readonly kind: 'group'; readonly pipeline: Pipeline };
