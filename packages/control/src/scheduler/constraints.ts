import type { Constraint } from '@roost/shared/job';
import { nodeProperty } from '@roost/shared/node';
import { compilePattern } from '@roost/shared/pattern';
import type { RE2JS } from 're2js';
import { labelsOf, poolOf } from '../pools/member.ts';
import type { Node } from '../state/records.ts';
import { satisfiesVersion } from './version-constraint.ts';

/** The two `distinct_` operators depend on other allocations, not on the node alone, and always pass here. */
export function meetsConstraint(node: Node, constraint: Constraint): boolean {
  const left = resolveOperand(node, constraint.attribute);
  const right = resolveOperand(node, constraint.value);
  switch (constraint.operator) {
    case 'distinct_hosts':
    case 'distinct_property':
      return true;
    case 'is_set':
      return left !== undefined;
    case 'is_not_set':
      return left === undefined;
    case '!=':
    case 'not':
      return left !== right;
    default:
      return left !== undefined && right !== undefined && compare(constraint.operator, left, right);
  }
}

export function resolveOperand(node: Node, operand: string): string | undefined {
  if (!operand.startsWith('${') || !operand.endsWith('}')) return operand;
  const seen = node.labels || node.labelPool ? { ...node, meta: labelsOf(node), pool: poolOf(node) } : node;
  return nodeProperty(seen, operand.slice(2, -1));
}

export function describeConstraint({ attribute, operator, value }: Constraint): string {
  return `${attribute} ${operator} ${value}`.trim();
}

type Comparison = Exclude<Constraint['operator'], `distinct_${string}` | 'is_set' | 'is_not_set' | '!=' | 'not'>;

function compare(operator: Comparison, left: string, right: string): boolean {
  switch (operator) {
    case '=':
    case '==':
    case 'is':
      return left === right;
    case '<':
      return order(left, right) < 0;
    case '<=':
      return order(left, right) <= 0;
    case '>':
      return order(left, right) > 0;
    case '>=':
      return order(left, right) >= 0;
    case 'regexp':
      return matchesPattern(left, right);
    case 'set_contains':
    case 'set_contains_all':
      return membersOf(right).every(isMemberOf(left));
    case 'set_contains_any':
      return membersOf(right).some(isMemberOf(left));
    case 'version':
    case 'semver':
      return satisfiesVersion(left, right, operator);
  }
}

const decimal = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** As numbers when both are, so that 16 is more than 8, and as text otherwise. */
function order(left: string, right: string): number {
  const [a, b] = decimal.test(left) && decimal.test(right) ? [Number(left), Number(right)] : [left, right];
  return a < b ? -1 : a > b ? 1 : 0;
}

function isMemberOf(list: string): (member: string) => boolean {
  const members = new Set(membersOf(list));
  return (member) => members.has(member);
}

function membersOf(list: string): string[] {
  return list.split(',').map((member) => member.trim());
}

const maxCachedPatterns = 256;
const patterns = new Map<string, RE2JS | undefined>();

function matchesPattern(text: string, pattern: string): boolean {
  if (!patterns.has(pattern)) {
    if (patterns.size >= maxCachedPatterns) patterns.clear();
    patterns.set(pattern, compile(pattern));
  }
  return patterns.get(pattern)?.test(text) ?? false;
}

/** A job's own patterns are checked on submission, but one may also come from a node's meta. */
function compile(pattern: string): RE2JS | undefined {
  try {
    return compilePattern(pattern);
  } catch {
    return undefined;
  }
}
