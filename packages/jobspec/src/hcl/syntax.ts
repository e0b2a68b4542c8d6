import type { Range } from './place.ts';
import type { Value } from './value.ts';

export interface Body {
  /** In the order of the file. No two have the same name. */
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly Block[];
  readonly range: Range;
}

export interface Attribute {
  readonly name: string;
  readonly expression: Expression;
  /** Of the name. */
  readonly range: Range;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  /** Of the type and the labels. */
  readonly range: Range;
}

export type Expression = { readonly range: Range } & (
  | { readonly kind: 'literal'; readonly value: Value }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'parentheses'; readonly inner: Expression }
  /** Joins its parts as text. A string that is only `"${x}"` is parsed as `(x)`, since it keeps the type of x. */
  | { readonly kind: 'template'; readonly parts: readonly Expression[] }
  | ({ readonly kind: 'template-for'; readonly body: Expression } & Loop)
  | { readonly kind: 'tuple'; readonly items: readonly Expression[] }
  /** A bare name as a key is parsed as a literal string. */
  | { readonly kind: 'object'; readonly entries: readonly ObjectEntry[] }
  | { readonly kind: 'traversal'; readonly source: Expression; readonly steps: readonly Step[] }
  | { readonly kind: 'unary'; readonly operator: '-' | '!'; readonly operand: Expression }
  /** A run of operators of equal precedence, kept flat so that its length costs no stack. */
  | { readonly kind: 'operations'; readonly first: Expression; readonly rest: readonly Operation[] }
  | {
      readonly kind: 'conditional';
      readonly condition: Expression;
      readonly whenTrue: Expression;
      readonly whenFalse: Expression;
    }
  | {
      readonly kind: 'call';
      readonly name: string;
      readonly args: readonly Expression[];
      readonly expandsLast: boolean;
    }
  | ({
      readonly kind: 'for';
      /** Present when the result is an object. */
      readonly key: Expression | undefined;
      readonly value: Expression;
      readonly isGrouped: boolean;
      readonly filter: Expression | undefined;
    } & Loop)
);

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

export interface Loop {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
}

export interface ObjectEntry {
  readonly key: Expression;
  readonly value: Expression;
}

export type Step = { readonly range: Range } & (
  | { readonly kind: 'attribute'; readonly name: string }
  | { readonly kind: 'index'; readonly key: Expression }
  | { readonly kind: 'splat'; readonly each: readonly Step[] }
);

export interface Operation {
  readonly operator: BinaryOperator;
  readonly operand: Expression;
}

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

/** `.name`, `.0` or `["key"]`: a step that needs no evaluating. */
export function isFixedStep(step: Step): boolean {
  return step.kind === 'attribute' || (step.kind === 'index' && step.key.kind === 'literal');
}
