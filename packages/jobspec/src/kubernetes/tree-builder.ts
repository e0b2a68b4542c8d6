import { RoostError } from '@roost/shared/errors';
import { isAlias, isMap, isScalar, type ParsedNode, type YAMLMap, type Scalar as YamlScalar } from 'yaml';
import { quote } from '../quote.ts';
import { type Origin, placeIn, type Span } from './findings.ts';
import { limits } from './limits.ts';
import { type Entry, resolvePlain, type Scalar, type Tree } from './tree.ts';

/** Turns the YAML library's nodes into trees. One serves a whole file, so that the limit on aliases does too. */
export class TreeBuilder {
  readonly #anchors = new Map<string, Anchored>();
  #origin: Origin;
  #size = 0;
  #aliasedSize = 0;
  #deepest = 0;

  constructor(origin: Origin) {
    this.#origin = origin;
  }

  buildDocument(root: ParsedNode, origin: Origin): Tree {
    this.#origin = origin;
    this.#anchors.clear();
    return this.#build(root, 0);
  }

  #build(node: ParsedNode, depth: number): Tree {
    const span = spanOf(node);
    if (isAlias(node)) return this.#follow(node.source, span, depth);
    const [sizeBefore, deepestBefore] = [this.#size, this.#deepest];
    this.#deepest = depth;
    this.#size += 16;
    let tree: Tree;
    if (isScalar(node)) tree = { ...span, kind: 'scalar', value: this.#resolve(node, span) };
    else if (isMap(node)) tree = { ...span, kind: 'map', entries: this.#entriesOf(node, depth + 1) };
    else tree = { ...span, kind: 'list', items: node.items.map((item) => this.#build(item, depth + 1)) };
    if (node.anchor) {
      this.#anchors.set(node.anchor, { tree, size: this.#size - sizeBefore, height: this.#deepest - depth });
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return tree;
  }

  /** An alias shares its anchor's tree, whose size and height count each time, so a chain cannot grow unseen. */
  #follow(name: string, span: Span, depth: number): Tree {
    const anchored = this.#anchors.get(name);
    if (!anchored) {
      const hint = 'Put a value that starts with * in quotes, or define the anchor earlier in the same document.';
      throw this.#refuse('invalid', span, 'This alias names no earlier anchor.', hint);
    }
    this.#size += anchored.size;
    this.#aliasedSize += anchored.size;
    this.#deepest = Math.max(this.#deepest, depth + anchored.height);
    if (this.#aliasedSize <= limits.aliasedSize && this.#deepest <= limits.nesting) return anchored.tree;
    const limit = `${limits.aliasedSize} characters or ${limits.nesting} levels`;
    throw this.#refuse(
      'too-large',
      span,
      `The aliases in this file expand past the limit of ${limit}.`,
      'Look for anchors that repeat each other.',
    );
  }

  #resolve(node: YamlScalar.Parsed, span: Span): Scalar {
    const text = node.source;
    this.#size += text.length;
    if (node.tag === undefined) return node.type === 'PLAIN' ? resolvePlain(text) : text;
    if (/^tag:yaml.org,2002:(str|timestamp)$/.test(node.tag)) return text;
    if (/^tag:yaml.org,2002:(int|float|bool|null)$/.test(node.tag)) return resolvePlain(text);
    const hint = 'Put a value that starts with ! in quotes.';
    throw this.#refuse('invalid', span, 'This value has a YAML tag that Roost does not know.', hint);
  }

  #entriesOf(node: YAMLMap.Parsed, depth: number): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const merged: Tree[] = [];
    for (const pair of node.items) {
      const key = spanOf(pair.key);
      const name = this.#nameOf(pair.key, depth);
      const value: Tree = pair.value ? this.#build(pair.value, depth) : { ...key, kind: 'scalar', value: null };
      if (name === '<<') for (const each of value.kind === 'list' ? value.items : [value]) merged.push(each);
      else if (!entries.has(name)) entries.set(name, { key, value });
      else {
        const shown = this.#origin.mayHoldSecrets ? 'This key' : quote(name);
        const hint = 'Remove one of the two. If a new resource starts here, put a line with --- before it.';
        throw this.#refuse('invalid', key, `${shown} is given twice.`, hint);
      }
    }
    for (const map of merged) {
      if (map.kind !== 'map') throw this.#refuse('invalid', map, 'Only maps can be merged with <<.');
      for (const [name, entry] of map.entries) if (!entries.has(name)) entries.set(name, entry);
    }
    return entries;
  }

  #nameOf(node: ParsedNode, depth: number): string {
    const key = this.#build(node, depth);
    if (key.kind === 'scalar') return isScalar(node) ? node.source : String(key.value);
    const hint = 'If this is a template with {{ }} in it, render it first: helm template . | roost apply -f -';
    throw this.#refuse('invalid', key, 'A key must be text.', hint);
  }

  #refuse(code: 'invalid' | 'too-large', span: Span, message: string, hint?: string): RoostError {
    return new RoostError(code, message, { place: placeIn(this.#origin, span), hint });
  }
}

interface Anchored {
  readonly tree: Tree;
  readonly size: number;
  readonly height: number;
}

function spanOf({ range: [start, end] }: ParsedNode): Span {
  return { start, end };
}
