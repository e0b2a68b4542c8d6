import * as ast from 'typescript/ast';
import { type Checker, type Type, TypeFlags } from 'typescript/sync';
import type { Schema, Schemas } from './json-schema.ts';

/** What a route's handler reads and answers, as its source shows. */
export interface Trace {
  readonly query: Map<string, Schema>;
  body?: Schema | 'bytes';
  readonly answers: Schema[];
  /** Bodies that come with a 409. */
  readonly conflicts: Schema[];
  /** The media types of answers that are streamed. */
  readonly streams: Set<string>;
  hasWarnings?: boolean;
}

/** What the parameters of the functions on the way were given. */
type Bindings = ReadonlyMap<ast.Node, ast.Node>;

const querySchemas: Readonly<Record<string, Schema>> = {
  text: { type: 'string' },
  flag: { type: 'boolean' },
  count: { type: 'integer' },
  durationMs: { type: 'string' },
  choice: { type: 'string' },
  getAll: { type: 'array', items: { type: 'string' } },
};

/**
 * Follows a handler through the functions that it calls in the API's folder, and notes each use of `query`, `readBody`,
 * `json`, `readOne` and `readList`. So no route has a second description that could drift from its code.
 */
export function traceHandler(handler: ast.Node, checker: Checker, schemas: Schemas): Trace {
  const trace: Trace = { query: new Map(), answers: [], conflicts: [], streams: new Set() };
  const entered = new Set<ast.Node>();
  const typeOf = (node: ast.Node): Type => checker.getTypeAtLocation(node);

  function givenFor(node: ast.Node, bindings: Bindings): ast.Node {
    const isShorthand = ast.isShorthandPropertyAssignment(node);
    if (!isShorthand && !ast.isIdentifier(node)) return node;
    const symbol = isShorthand ? checker.getShorthandAssignmentValueSymbol(node) : checker.getSymbolAtLocation(node);
    const declaration = symbol?.valueDeclaration?.resolve();
    return (declaration && bindings.get(declaration)) || node;
  }

  function enter(target: ast.Node | undefined, given: readonly ast.Node[], outer: Bindings): void {
    if (!target || entered.has(target) || !isApiFunction(target)) return;
    const bindings = new Map(outer);
    for (const [at, parameter] of target.parameters.entries()) {
      const argument = given[at] ?? parameter.initializer;
      if (argument) bindings.set(parameter, givenFor(argument, outer));
      if (argument && !given[at]) visit(argument, bindings);
    }
    entered.add(target);
    if (target.body) visit(target.body, bindings);
    entered.delete(target);
  }

  function visit(node: ast.Node, bindings: Bindings): void {
    const isFalse = (test: ast.Node): boolean => givenFor(test, bindings).kind === ast.SyntaxKind.FalseKeyword;
    const isAnd = ast.isBinaryExpression(node) && node.operatorToken.kind === ast.SyntaxKind.AmpersandAmpersandToken;
    if (isAnd && isFalse(node.left)) return;
    if (ast.isCallExpression(node)) noteCall(node, bindings);
    if (ast.isObjectLiteralExpression(node)) noteReply(node, bindings);
    node.forEachChild((child) => visit(child, bindings));
  }

  function noteCall(call: ast.CallExpression, bindings: Bindings): void {
    const { expression } = call;
    const given = call.arguments.map((each) => givenFor(each, bindings));
    const [first, second, third] = given;
    const name = ast.isIdentifier(expression) ? expression.text : undefined;
    if (name === 'json' && first) trace.answers.push(schemas.of(typeOf(satisfied(first))));
    else if (name === 'readBody' && second) trace.body = schemas.of(inputOf(typeOf(second)));
    else if (name === 'readBytes') trace.body = 'bytes';
    else if (name === 'readOne' && third) trace.answers.push(schemas.of(resultOf(third, bindings)));
    else if (name === 'readList' && second) {
      const show = ast.isObjectLiteralExpression(second) && assigned(second, 'show');
      trace.answers.push({ type: 'array', items: show ? schemas.of(resultOf(show, bindings)) : {} });
    }
    if (name !== undefined) {
      if (name !== 'json') enter(checker.getResolvedSignature(call).declaration?.resolve(), call.arguments, bindings);
    } else if (ast.isPropertyAccessExpression(expression) && first) {
      const schema = Object.hasOwn(querySchemas, expression.name.text) && querySchemas[expression.name.text];
      if (!schema) return;
      const choices = second && typeOf(second).getNumberIndexType();
      for (const each of stringsOf(first, bindings)) {
        trace.query.set(each, choices ? schemas.of(choices) : schema);
      }
    }
  }

  function noteReply(literal: ast.ObjectLiteralExpression, bindings: Bindings): void {
    // These are `readOne` and `readList` themselves, whose bodies are known from their callers.
    if (literal.getSourceFile().fileName.includes('/blocking/')) return;
    const kind = assigned(literal, 'kind');
    if (!kind || !ast.isStringLiteral(kind)) return;
    if (kind.text === 'json') {
      const type = typeOf(literal);
      (type.getProperty('isConflict') ? trace.conflicts : trace.answers).push(schemas.of(fieldOf(type, 'body')));
      trace.hasWarnings ||= type.getProperty('warnings') !== undefined;
    } else if (kind.text === 'stream') {
      const mediaType = assigned(literal, 'contentType');
      const found = mediaType ? stringsOf(mediaType, bindings) : [];
      for (const each of found.length > 0 ? found : ['text/plain']) trace.streams.add(each.replace(/;.*/, ''));
    }
  }

  /** The texts that an expression can have, where the source tells. */
  function stringsOf(node: ast.Node, bindings: Bindings): string[] {
    const given = givenFor(node, bindings);
    if (ast.isStringLiteral(given)) return [given.text];
    if (ast.isArrayLiteralExpression(given)) return given.elements.flatMap((each) => stringsOf(each, bindings));
    if (ast.isConditionalExpression(given)) {
      const { kind } = givenFor(given.condition, bindings);
      return [
        ...(kind === ast.SyntaxKind.FalseKeyword ? [] : stringsOf(given.whenTrue, bindings)),
        ...(kind === ast.SyntaxKind.TrueKeyword ? [] : stringsOf(given.whenFalse, bindings)),
      ];
    }
    // As in `names.flatMap((name) => query.text(name))`.
    const loop = checker.getSymbolAtLocation(given)?.valueDeclaration?.resolve()?.parent.parent;
    const isLoop = loop && ast.isCallExpression(loop) && ast.isPropertyAccessExpression(loop.expression);
    return isLoop ? stringsOf(loop.expression.expression, bindings) : [];
  }

  function fieldOf(type: Type, name: string): Type {
    const field = checker.getTypeOfPropertyOfType(type, name);
    if (field) return field;
    throw new Error(`${checker.typeToString(type)} has no field "${name}".`);
  }

  /** What a valibot schema accepts. */
  function inputOf(schema: Type): Type {
    return fieldOf(fieldOf(schema, '~types').getNonNullableType(), 'input');
  }

  /** Where a function only passes on to one that it was given, that one knows the type. */
  function resultOf(callable: ast.Node, bindings: Bindings): Type {
    const given = givenFor(callable, bindings);
    const result = typeOf(given).getCallSignatures()[0]?.getReturnType() ?? checker.getUnknownType();
    if (!(result.flags & TypeFlags.Unknown) || !ast.isArrowFunction(given)) return result;
    return ast.isCallExpression(given.body) ? resultOf(given.body.expression, bindings) : result;
  }

  enter(typeOf(handler).getCallSignatures()[0]?.declaration?.resolve(), [], new Map());
  return trace;
}

export function assigned(literal: ast.ObjectLiteralExpression, name: string): ast.Node | undefined {
  const found = literal.properties.find((each) => 'name' in each && each.name?.getText() === name);
  return found && ast.isPropertyAssignment(found) ? found.initializer : found;
}

function satisfied(node: ast.Node): ast.Node {
  return ast.isSatisfiesExpression(node) ? node.type : node;
}

function isApiFunction(node: ast.Node): node is ast.FunctionDeclaration | ast.ArrowFunction | ast.MethodDeclaration {
  const isFunction = ast.isFunctionDeclaration(node) || ast.isArrowFunction(node) || ast.isMethodDeclaration(node);
  return isFunction && /\/control\/src\/api\/(?!wire\/|body\.ts)/.test(node.getSourceFile().fileName);
}
