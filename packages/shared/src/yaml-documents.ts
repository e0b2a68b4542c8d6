import { Composer, CST, type Document, Lexer, Parser } from 'yaml';

export interface YamlBounds {
  readonly nesting: number;
  /** Words, marks, runs of blanks and line ends. */
  readonly tokens: number;
  /** For texts that share one limit. */
  readonly tally?: { tokens: number };
  /** Makes the error. `excess` completes "This file", and `offset` is where the limit was passed. */
  refuse(excess: string, hint: string, offset: number): Error;
}

type Options = ConstructorParameters<typeof Composer>[0];

/**
 * The one way in which a user's YAML is parsed. The library takes hundreds of bytes for each token and recurses on
 * nesting, so it is fed by hand, and a text past a limit is refused before the rest is read.
 */
export function* yamlDocuments(text: string, options: Options, bounds: YamlBounds): Generator<Document.Parsed> {
  // Its check for repeated keys takes quadratic time.
  const composer = new Composer({ ...options, uniqueKeys: false });
  for (const token of tokensOf(text, bounds)) yield* withoutStacks(() => [...composer.next(token)]);
  yield* composer.end();
}

function* tokensOf(text: string, { nesting, tokens, tally = { tokens: 0 }, refuse }: YamlBounds): Generator<CST.Token> {
  const parser = new Parser();
  const isJson = text.trimStart().startsWith('{');
  for (const lexeme of new Lexer().lex(text)) {
    // jq prints objects one after another with nothing between them, and kubectl takes that.
    if (isJson && lexeme === '{' && isPastRoot(parser)) yield* [...parser.end(), ...parser.next(CST.DOCUMENT)];
    yield* parser.next(lexeme);
    if (parser.stack.length > nesting) {
      throw refuse(`is nested more than ${nesting} deep`, 'Look for brackets that are never closed.', parser.offset);
    }
    // A scalar of many lines is one lexeme, and is taken apart into them later.
    tally.tokens += 1 + (lexeme.length > 64 ? lineBreaksIn(lexeme) : 0);
    if (tally.tokens > tokens) throw refuse(`passes the limit of ${tokens} tokens`, 'Split it up.', parser.offset);
  }
  yield* parser.end();
}

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

function isPastRoot({ stack }: Parser): boolean {
  const open = stack.at(-1);
  if (open?.type === 'document') return open.value !== undefined;
  return stack.length === 2 && open?.type === 'flow-collection' && open.end.length > 0;
}

/** The library makes an Error for every mistake, and a text can have one for each character. */
function withoutStacks<Result>(action: () => Result): Result {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return action();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
