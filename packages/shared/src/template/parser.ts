import { type Delimiters, type Token, tokenize } from './lexer.ts';
import { parseNumber, unquote } from './literals.ts';
import type { Body, Branch, Call, Command, Operand, ParsedTemplate, Pipeline, Statement, Term } from './syntax.ts';
import { limits, TemplateError } from './template-error.ts';

/** Reads Go's text/template syntax. Whether the functions exist is for the caller to check. */
export function parseTemplate(source: string, delimiters: Delimiters): ParsedTemplate {
  if (source.length > limits.sourceLength) {
    throw new TemplateError(
      1,
      'the template is larger than 1 MiB',
      'Fetch so large a file as an artifact.',
      'too-large',
    );
  }
  return new Parser(tokenize(source, delimiters)).parse();
}

const constants = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

class Parser {
  readonly #tokens: readonly Token[];
  readonly #definitions = new Map<string, Body>();
  readonly #calls: Call[] = [];
  /** Innermost last. */
  #scopes = [new Set(['$'])];
  #at = 0;
  #depth = 0;
  #loops = 0;

  constructor(tokens: readonly Token[]) {
    this.#tokens = tokens;
  }

  parse(): ParsedTemplate {
    const body = this.#body();
    if (this.#peek().kind !== 'end') this.#fail(`this "${this.#peek().text}" has no if, with or range before it`);
    return { body, definitions: this.#definitions, calls: this.#calls };
  }

  /** Stops at the end of the text, or at the word "end" or "else". */
  #body(): Body {
    const body: Statement[] = [];
    while (this.#peek().kind !== 'end') {
      const { kind, text, line } = this.#next();
      if (kind === 'text') body.push({ kind, text, line });
      else if (this.#sees('end') || this.#sees('else')) break;
      else if (this.#take('define')) this.#define(line);
      else body.push(this.#action(line));
    }
    return body;
  }

  #action(line: number): Statement {
    for (const kind of ['if', 'with', 'range'] as const) if (this.#take(kind)) return this.#branch(kind, line);
    for (const kind of ['break', 'continue'] as const) {
      if (!this.#take(kind)) continue;
      if (this.#loops === 0) this.#fail(`"${kind}" is outside any range`);
      this.#close();
      return { kind, line };
    }
    const isBlock = this.#take('block');
    if (isBlock || this.#take('template')) {
      const name = this.#name();
      const pipeline = !isBlock && this.#peek().kind === 'close' ? undefined : this.#pipeline();
      this.#close();
      if (isBlock) this.#definition(name, 'block', line);
      return { kind: 'template', name, pipeline, line };
    }
    const pipeline = this.#pipeline();
    this.#close();
    return { kind: 'print', pipeline, line };
  }

  #branch(kind: Branch['kind'], line: number): Statement {
    return this.#nested(() => {
      this.#scopes.push(new Set());
      const pipeline = this.#pipeline(kind === 'range');
      this.#close();
      if (kind === 'range') this.#loops++;
      const body = this.#body();
      if (kind === 'range') this.#loops--;
      const otherwise = this.#otherwise(kind, line);
      this.#scopes.pop();
      return { kind, pipeline, body, otherwise, line };
    });
  }

  #otherwise(kind: Branch['kind'], line: number): Body {
    let body: Body = [];
    if (this.#take('else')) {
      const elseLine = this.#peek().line;
      // "else if" and "else with" share the first branch's "end".
      if (kind !== 'range' && this.#take(kind)) return [this.#branch(kind, elseLine)];
      this.#close();
      body = this.#body();
    }
    this.#end(kind, line);
    return body;
  }

  #define(line: number): void {
    if (this.#depth > 0) this.#fail('"define" cannot be inside another action');
    const name = this.#name();
    this.#close();
    this.#definition(name, 'define', line);
  }

  #definition(name: string, opener: string, line: number): void {
    const outer = [this.#scopes, this.#loops] as const;
    [this.#scopes, this.#loops] = [[new Set(['$'])], 0];
    const body = this.#nested(() => this.#body());
    [this.#scopes, this.#loops] = outer;
    this.#end(opener, line);
    const earlier = this.#definitions.get(name);
    if (!earlier || isBlank(earlier)) this.#definitions.set(name, body);
    else if (!isBlank(body)) throw new TemplateError(line, `the template "${name}" is defined twice`);
  }

  #end(opener: string, line: number): void {
    if (this.#peek().kind === 'end') throw new TemplateError(line, `this "${opener}" has no "end"`);
    if (!this.#take('end')) this.#unexpected('"end"');
    this.#close();
  }

  #pipeline(allowsPair = false): Pipeline {
    const variables: string[] = [];
    if (allowsPair && this.#peek().kind === 'variable' && this.#sees(',', 1)) {
      variables.push(this.#next().text);
      this.#next();
    }
    const isAssignment = this.#sees('=', 1);
    if (this.#peek().kind === 'variable' && (isAssignment || this.#sees(':=', 1))) {
      variables.push(this.#next().text);
      this.#next();
    } else if (variables.length > 0) this.#unexpected('a second variable and :=');

    const commands: Command[] = [];
    do commands.push(this.#command(commands.at(-1)));
    while (this.#take('|') && !this.#endsCommand());
    for (const name of variables) {
      if (isAssignment) this.#checkDeclared(name);
      else this.#scopes.at(-1)?.add(name);
    }
    return { variables, isAssignment, commands };
  }

  #command(previous: Command | undefined): Command {
    const head = this.#operand();
    const args: Operand[] = [];
    while (!this.#endsCommand()) {
      if (this.#peek().isAttached) this.#unexpected('a space');
      args.push(this.#operand());
    }
    if (head.kind !== 'function' && head.fields.length === 0 && (previous || args.length > 0)) {
      throw new TemplateError(head.line, 'only a function or a method can be given arguments');
    }
    const given = [...args, ...(previous ? [previous.head] : [])];
    for (const operand of [head, ...args]) {
      if (operand.kind !== 'function') continue;
      const literals = operand === head ? given.map(stringIn) : [];
      this.#calls.push({ name: operand.name, line: operand.line, literals });
    }
    return { head, args };
  }

  #operand(): Operand {
    const { line, kind } = this.#peek();
    const term: Term = kind === 'field' ? { kind: 'dot' } : this.#term();
    const fields = kind === 'field' ? [this.#next().text.slice(1)] : [];
    while (this.#peek().kind === 'field' && this.#peek().isAttached) fields.push(this.#next().text.slice(1));
    return { ...term, fields, line };
  }

  #term(): Term {
    if (this.#take('.')) return { kind: 'dot' };
    if (this.#take('(')) {
      const pipeline = this.#nested(() => this.#pipeline());
      if (!this.#take(')')) this.#unexpected('")"');
      return { kind: 'group', pipeline };
    }
    const { kind, text } = this.#peek();
    if (kind === 'variable') {
      this.#checkDeclared(text);
      return { kind, name: this.#next().text };
    }
    if (kind === 'word' && !constants.has(text)) return { kind: 'function', name: this.#next().text };
    const value = this.#literal(this.#peek());
    this.#next();
    return { kind: 'literal', value };
  }

  #literal({ kind, text }: Token): Extract<Term, { kind: 'literal' }>['value'] {
    if (kind === 'word') return constants.get(text) ?? null;
    if (kind === 'number') return parseNumber(text) ?? this.#fail(`${text.slice(0, 40)} is not a 64-bit number`);
    if (kind !== 'string' && kind !== 'character') return this.#unexpected('a value');
    const value = unquote(text) ?? this.#fail('a string has an unknown escape', 'Write a backslash as \\\\.');
    if (kind === 'string') return value;
    if ([...value].length !== 1) this.#fail('single quotes hold one character', 'Put a string in double quotes.');
    return BigInt(value.codePointAt(0) ?? 0);
  }

  #name(): string {
    if (this.#peek().kind !== 'string') this.#unexpected("a template's name in quotes");
    return String(this.#literal(this.#next()));
  }

  #checkDeclared(name: string): void {
    if (this.#scopes.some((scope) => scope.has(name))) return;
    this.#fail(`the variable ${name} is not declared here`, `Declare it first: ${name} := VALUE.`);
  }

  #nested<T>(parse: () => T): T {
    if (++this.#depth > limits.nesting) this.#fail(`actions are nested more than ${limits.nesting} deep`);
    const parsed = parse();
    this.#depth--;
    return parsed;
  }

  #endsCommand(): boolean {
    return this.#peek().kind === 'close' || this.#sees('|') || this.#sees(')');
  }

  #close(): void {
    if (this.#peek().kind !== 'close') this.#unexpected('the end of the action');
    this.#next();
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#at + ahead] ?? { kind: 'end', text: '', line: 1, isAttached: false };
  }

  #next(): Token {
    this.#at++;
    return this.#peek(-1);
  }

  #sees(text: string, ahead = 0): boolean {
    const token = this.#peek(ahead);
    return (token.kind === 'word' || token.kind === 'mark') && token.text === text;
  }

  #take(text: string): boolean {
    if (!this.#sees(text)) return false;
    this.#at++;
    return true;
  }

  #unexpected(wanted: string): never {
    const { kind, text } = this.#peek();
    this.#fail(`expected ${wanted}, and found ${kind === 'string' ? 'a string' : `"${text.slice(0, 40)}"`}`);
  }

  #fail(reason: string, hint?: string): never {
    throw new TemplateError(this.#peek().line, reason, hint);
  }
}

function stringIn(operand: Operand): string | undefined {
  return operand.kind === 'literal' && typeof operand.value === 'string' ? operand.value : undefined;
}

function isBlank(body: Body): boolean {
  return body.every((statement) => statement.kind === 'text' && statement.text.trim() === '');
}
