import { RoostError } from '@roost/shared/errors';
import type { Constraint } from '@roost/shared/job';
import { compilePattern } from '@roost/shared/pattern';
import { constraintOperators } from '@roost/shared/placement';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { limits } from './limits.ts';

type Level = 'job' | 'group' | 'task';

export function readConstraints(parent: Block, level: Level): Constraint[] {
  return parent.blocks('Constraints').flatMap((block) => {
    const constraint = readComparison(block, level);
    block.finish();
    if (consulsOwn.test(constraint.attribute) && !testsForNomadsParts(constraint)) {
      block.notice('LTarget', `no Roost node has ${quote(constraint.attribute)}. Test a meta value in its place.`);
    }
    if (!testsForNomadsParts(constraint)) return [constraint];
    block.notice('LTarget', `${quote(constraint.attribute)} is not checked: it tests for a part of a Nomad cluster.`);
    return [];
  });
}

/** What a constraint and an affinity have in common. */
export function readComparison(block: Block, use: Level | 'affinity'): Constraint {
  const comparison = {
    attribute: block.text('LTarget') ?? '',
    operator: block.oneOf('Operand', constraintOperators) ?? '=',
    value: block.text('RTarget') ?? '',
  };
  checkComparison(block, comparison, use);
  return comparison;
}

const consulsOwn = /^\$\{attr\.(unique\.consul\.|consul\.(?!datacenter\}))/;
const nomadsParts =
  /^\$\{attr\.(consul\.([\w-]+\.)?(version|revision|sku|connect|grpc)|vault\.[\w.-]+|nomad\.service_discovery|plugins\.cni\.[\w.-]+)\}$/;

/** Nomad's server adds most of these to a job by itself, and no node of ours would meet them. */
function testsForNomadsParts({ attribute, operator, value }: Constraint): boolean {
  if (attribute === '${attr.nomad.version}') return operator === 'semver' && value === '>= 1.4.0';
  return nomadsParts.test(attribute);
}

function checkComparison(block: Block, { attribute, operator, value }: Constraint, use: Level | 'affinity'): void {
  if (use === 'affinity' && operator.startsWith('distinct_')) {
    block.invalid('Operand', `${quote(operator)} is not allowed in an affinity.`, 'Use a constraint, or a spread.');
  }
  if (use === 'task' && operator.startsWith('distinct_')) {
    block.invalid('Operand', `${quote(operator)} is not allowed in a task.`, 'Move the constraint to the group.');
  }
  if (attribute === '' && operator !== 'distinct_hosts') block.invalid('LTarget', 'is missing.');
  // Nomad refuses this, but a manifest often selects nodes by a label with no value.
  if (value === '' && attribute.startsWith('${meta.') && (operator === '=' || operator === '!=')) {
    block.notice('RTarget', `value is missing, so ${quote(attribute)} is compared with the empty text.`);
    return;
  }
  const tooLong = `must be at most ${limits.operandLength} characters long.`;
  if (attribute.length > limits.operandLength) block.invalid('LTarget', tooLong);
  const complaint = value.length > limits.operandLength ? tooLong : complaintAbout(block, operator, value);
  if (complaint) block.invalid('RTarget', complaint);
}

function complaintAbout(block: Block, operator: Constraint['operator'], value: string): string | undefined {
  switch (operator) {
    case 'distinct_hosts':
      return /^(|true|false|t|f|1|0)$/i.test(value) ? undefined : 'must be true or false for distinct_hosts.';
    case 'distinct_property':
      return /^(|0*[1-9]\d{0,8})$/.test(value) ? undefined : 'must be a count of 1 or more for distinct_property.';
    case 'is_set':
    case 'is_not_set':
      return value === '' ? undefined : `is not allowed with ${operator}.`;
    default:
      if (value === '') return `is missing, and the operator ${quote(operator)} needs one.`;
  }
  // What a node's attribute holds is known only at placement.
  if (/^\$\{[^}]*\}$/.test(value)) return undefined;
  if (operator !== 'regexp' && operator !== 'version' && operator !== 'semver') return undefined;
  if (value.length > limits.patternLength) return `must be at most ${limits.patternLength} characters long.`;
  return operator === 'regexp' ? complaintAboutPattern(block, value) : complaintAboutVersions(operator, value);
}

function complaintAboutPattern({ patterns }: Block, pattern: string): string | undefined {
  if (patterns.sound.has(pattern)) return undefined;
  try {
    compilePattern(pattern, (weight) => {
      patterns.weight += weight;
      if (patterns.weight <= limits.patternWeight) return;
      const message = `A job's patterns may have ${limits.patternWeight} parts together, with repeats written out.`;
      throw new RoostError('too-large', message, { hint: 'Use fewer or shorter ones.' });
    });
    patterns.sound.add(pattern);
    return undefined;
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    return error.code === 'too-large'
      ? `is too large. ${error.message} ${error.hint}`
      : error.message.replace('This ', '');
  }
}

function complaintAboutVersions(operator: 'version' | 'semver', ranges: string): string | undefined {
  const range = /^(?:[<>!]?=|[<>]|~>)?\s*v?\d+(?:\.\d+)*(?:[-A-Za-z~][\w.~-]*)?(?:\+[\w.~-]+)?$/;
  if (!ranges.split(',').every((part) => range.test(part.trim()))) {
    return `must be a range of versions such as ">= 1.2, < 2.0", but is ${quote(ranges)}.`;
  }
  return operator === 'semver' && ranges.includes('~>') ? 'can use "~>" only with the operator "version".' : undefined;
}
