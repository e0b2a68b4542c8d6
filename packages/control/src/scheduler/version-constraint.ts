import compareSemver from 'semver/functions/compare.js';
import validSemver from 'semver/functions/valid.js';

/**
 * Checks a version against a list such as ">= 1.2, < 2". `version` takes any number of segments, knows `~>`, and lets
 * a pre-release pass only a bound that is a pre-release of the same numbers. `semver` just goes by precedence.
 */
export function satisfiesVersion(text: string, bounds: string, dialect: 'version' | 'semver'): boolean {
  const version = parseVersion(text);
  if (!version) return false;
  return bounds.split(',').every((bound) => {
    const [, operator = '=', rest = ''] = /^(~>|>=|<=|!=|>|<|=)?(.*)$/s.exec(bound.trim()) ?? [];
    const limit = parseVersion(rest.trim());
    if (!limit) return false;
    const order = compare(version, limit);
    if (operator === '=' || operator === '!=') return (order === 0) === (operator === '=');
    if (dialect === 'version' && version.prerelease && !(limit.prerelease && compareSegments(version, limit) === 0))
      return false;
    if (operator === '~>') return dialect === 'version' && order >= 0 && staysWithin(version, limit);
    return (order === 0 && operator.endsWith('=')) || order === (operator.startsWith('>') ? 1 : -1);
  });
}

interface Version {
  readonly segments: readonly number[];
  readonly prerelease: string;
}

function parseVersion(text: string): Version | undefined {
  const [, numbers, prerelease = ''] =
    /^v?(\d+(?:\.\d+)*)(?:(?:-|(?=[a-z~]))([\w~.-]+))?(?:\+[\w~.-]+)?$/i.exec(text) ?? [];
  return numbers === undefined ? undefined : { segments: numbers.split('.').map(Number), prerelease };
}

/** `~> 1.2` lets the 2 rise, and `~> 1.2.3` only the 3. */
function staysWithin(version: Version, limit: Version): boolean {
  if (limit.prerelease && !version.prerelease) return false;
  return limit.segments.slice(0, -1).every((segment, position) => segment === (version.segments[position] ?? 0));
}

function compare(a: Version, b: Version): number {
  const order = compareSegments(a, b);
  if (order !== 0 || a.prerelease === b.prerelease) return order;
  if (!a.prerelease || !b.prerelease) return a.prerelease ? -1 : 1;
  const [left, right] = [`0.0.0-${a.prerelease}`, `0.0.0-${b.prerelease}`];
  if (validSemver(left) && validSemver(right)) return compareSemver(left, right);
  return left < right ? -1 : 1;
}

function compareSegments(a: Version, b: Version): number {
  for (let position = 0; position < Math.max(a.segments.length, b.segments.length); position++) {
    const difference = (a.segments[position] ?? 0) - (b.segments[position] ?? 0);
    if (difference !== 0) return Math.sign(difference);
  }
  return 0;
}
