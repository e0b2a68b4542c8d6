import { ownValue } from '../data.ts';
import { RoostError } from '../errors.ts';
import { didYouMean } from '../suggest.ts';
import type { Context, Library } from './context.ts';
import { show } from './format.ts';
import type { Body, Branch, Command, Operand, ParsedTemplate, Pipeline, Statement } from './syntax.ts';
import { checkListLength, checkTextLength, Fault, limits, TemplateError } from './template-error.ts';
import { Dictionary, isList, isStruct, isTrue, nounOf, stepsFor, type Value } from './value.ts';

export interface Setting {
  readonly functions: Library;
  readonly failsOnMissingKey: boolean;
  readonly context: Context;
}

interface Scope {
  readonly dot: Value;
  readonly variables: Map<string, Value>;
  readonly outer: Scope | undefined;
}

type Jump = 'break' | 'continue' | undefined;

/** One run of a parsed template. */
export class Executor {
  readonly #template: ParsedTemplate;
  readonly #setting: Setting;
  #output = '';
  #depth = 0;
  /** Of the action that is running, or that failed. */
  line = 1;

  constructor(template: ParsedTemplate, setting: Setting) {
    this.#template = template;
    this.#setting = setting;
  }

  /** Renders the template, or one that it defines. A function may call this in the middle of a run. */
  render(dot: Value, name?: string): string {
    const before = this.#output;
    const { roots } = this.#setting.context.holdings;
    roots.push(before);
    this.#output = '';
    try {
      const body = name === undefined ? this.#template.body : this.#template.definitions.get(name);
      if (!body) throw new Fault(`no template is defined with the name "${name}"`);
      this.#run(body, { dot, variables: new Map([['$', dot]]), outer: undefined });
      return this.#output;
    } catch (error) {
      throw error instanceof Fault ? new TemplateError(this.line, error.message) : error;
    } finally {
      this.#output = before;
      roots.pop();
    }
  }

  #run(body: Body, scope: Scope): Jump {
    this.#descend();
    const { roots } = this.#setting.context.holdings;
    roots.push(scope.variables, scope.dot);
    let jump: Jump;
    for (const statement of body) {
      this.line = statement.line;
      jump = this.#statement(statement, scope);
      if (jump) break;
    }
    roots.length -= 2;
    this.#depth--;
    return jump;
  }

  #descend(): void {
    this.#setting.context.charge(1);
    if (++this.#depth > 3 * limits.nesting)
      throw new Fault(
        `templates call each other too deeply, over ${3 * limits.nesting} levels: look for one that calls itself`,
      );
  }

  #statement(statement: Statement, scope: Scope): Jump {
    switch (statement.kind) {
      case 'text':
        return this.#write(statement.text);
      case 'print': {
        const value = this.#pipeline(statement.pipeline, scope);
        if (statement.pipeline.variables.length > 0) return undefined;
        return this.#write(value === null ? '<no value>' : show(value));
      }
      case 'break':
      case 'continue':
        return statement.kind;
      case 'template': {
        const dot = statement.pipeline ? this.#pipeline(statement.pipeline, scope) : null;
        return this.#write(this.render(dot, statement.name));
      }
      case 'range':
        return this.#range(statement, within(scope));
      case 'if':
      case 'with': {
        const inner = within(scope);
        const value = this.#pipeline(statement.pipeline, inner);
        if (!isTrue(value)) return this.#run(statement.otherwise, inner);
        return this.#run(statement.body, statement.kind === 'with' ? { ...inner, dot: value } : inner);
      }
    }
  }

  #write(text: string): undefined {
    checkTextLength(this.#output.length + text.length);
    this.#setting.context.charge(1 + stepsFor(text));
    this.#output += text;
  }

  #range({ pipeline, body, otherwise }: Branch, scope: Scope): Jump {
    const subject = this.#pipeline(pipeline, scope);
    const { variables, isAssignment } = pipeline;
    if (typeof subject === 'bigint' && variables.length > 1) throw new Fault('a range over a number has one variable');
    this.#setting.context.charge(stepsFor(subject));
    const { roots } = this.#setting.context.holdings;
    roots.push(subject);
    let isEmpty = true;
    for (const [key, element] of entriesOf(subject)) {
      isEmpty = false;
      const turn = within(scope, element);
      for (const [at, name] of variables.entries()) {
        (isAssignment ? holderOf(name, turn) : turn).variables.set(name, at < variables.length - 1 ? key : element);
      }
      if (this.#run(body, turn) === 'break') break;
    }
    roots.pop();
    return isEmpty ? this.#run(otherwise, scope) : undefined;
  }

  #pipeline({ variables, isAssignment, commands }: Pipeline, scope: Scope): Value {
    this.#descend();
    let piped: Value[] = [];
    for (const command of commands) piped = [this.#command(command, piped, scope)];
    const [value = null] = piped;
    for (const name of variables) (isAssignment ? holderOf(name, scope) : scope).variables.set(name, value);
    this.#depth--;
    return value;
  }

  #command({ head, args }: Command, piped: readonly Value[], scope: Scope): Value {
    this.#setting.context.charge(1 + head.fields.length);
    const evaluate = (operand: Operand): Value => this.#command({ head: operand, args: [] }, [], scope);
    if (head.kind === 'function' && (head.name === 'and' || head.name === 'or') && args.length > 0) {
      let value: Value = null;
      for (const operand of args) {
        value = evaluate(operand);
        if (isTrue(value) === (head.name === 'or')) return value;
      }
      return piped.length > 0 ? (piped[0] ?? null) : value;
    }

    const { roots } = this.#setting.context.holdings;
    const given: Value[] = [];
    roots.push(given, piped);
    for (const operand of args) given.push(evaluate(operand));
    given.push(...piped);
    const last = head.fields.length - 1;
    let value = this.#term(head, last < 0 ? given : [], scope);
    roots.length -= 2;
    this.line = head.line;
    for (const [at, name] of head.fields.entries()) {
      if (value === null && at === 0 && !this.#setting.failsOnMissingKey) return null;
      value = this.#field(value, name, at === last ? given : []);
    }
    return value;
  }

  #term(term: Operand, args: readonly Value[], scope: Scope): Value {
    this.line = term.line;
    switch (term.kind) {
      case 'dot':
        return scope.dot;
      case 'literal':
        return term.value;
      case 'variable':
        return holderOf(term.name, scope).variables.get(term.name) ?? null;
      case 'group':
        return this.#pipeline(term.pipeline, scope);
      case 'function': {
        const { functions, context } = this.#setting;
        const run = ownValue(functions, term.name);
        if (!run) throw new Fault(`there is no function "${term.name}"`);
        return this.#call(term.name, args, () => run(args, context));
      }
    }
  }

  #field(owner: Value, name: string, args: readonly Value[]): Value {
    if (!(owner instanceof Dictionary) && !isStruct(owner)) throw new Fault(`${nounOf(owner)} has no field .${name}`);
    const method = ownValue(owner.methods ?? {}, name);
    if (method) return this.#call(name, args, () => method(...args));
    const value = isStruct(owner) ? ownValue(owner.fields, name) : owner.get(name);
    if (value === undefined && isStruct(owner)) {
      const known = Object.keys({ ...owner.fields, ...owner.methods });
      const hint = didYouMean(name, known) ?? `It has ${known.join(', ')}.`;
      throw new TemplateError(this.line, `${owner.noun} has no field .${name}`, hint);
    }
    if (args.length > 0) throw new Fault(`.${name} is not a method, and takes no arguments`);
    if (value !== undefined) return value;
    if (this.#setting.failsOnMissingKey) throw new Fault(`the map has no key "${name}"`);
    return owner instanceof Dictionary ? owner.zero : null;
  }

  #call(name: string, args: readonly Value[], run: () => Value): Value {
    const { context } = this.#setting;
    try {
      // These two take the same time whatever the size, and are often called on a list within a loop over it.
      if (name !== 'index' && name !== 'len') for (const value of args) context.charge(stepsFor(value));
      const result = run();
      if (typeof result === 'string') checkTextLength(result.length);
      else if (isList(result)) checkListLength(result.length);
      context.charge(name === 'index' ? 1 : 1 + stepsFor(result));
      if (name !== 'index') context.holdings.note(result, args, context.charge);
      return result;
    } catch (error) {
      if (error instanceof TemplateError || !(error instanceof Fault || error instanceof RoostError)) throw error;
      throw new TemplateError(this.line, `${name}: ${error.message}`, 'hint' in error ? error.hint : undefined);
    }
  }
}

function within(outer: Scope, dot = outer.dot): Scope {
  return { dot, variables: new Map(), outer };
}

function holderOf(name: string, scope: Scope): Scope {
  if (scope.variables.has(name)) return scope;
  if (!scope.outer) throw new Fault(`the variable ${name} is not declared here`);
  return holderOf(name, scope.outer);
}

function* entriesOf(subject: Value): Iterable<readonly [Value, Value]> {
  if (isList(subject)) for (const [at, element] of subject.entries()) yield [BigInt(at), element];
  else if (subject instanceof Dictionary) yield* subject.sorted();
  else if (typeof subject === 'bigint') for (let at = 0n; at < subject; at++) yield [at, at];
  else if (subject !== null) throw new Fault(`range needs a list, a map or an integer, and got ${nounOf(subject)}`);
}
