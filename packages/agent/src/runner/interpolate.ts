import { RoostError } from '@roost/shared/errors';

export type Lookup = (name: string) => string | undefined;

/** Far more than the kernel lets one argument or variable hold. */
const maxGrowth = 1024 * 1024;

/** Replaces each `${name}` and `${env["name"]}` that has a value. The rest stay as written, for a shell to read. */
export function interpolate(text: string, lookup: Lookup): string {
  return substitute(text, /\$\{([^${}]+)\}/g, (written, expression) => lookup(nameIn(expression.trim())) ?? written);
}

/** As in Kubernetes: `$(NAME)` is replaced if it has a value, and `$$` is one dollar sign, so `$$(NAME)` is text. */
export function expandReferences(text: string, lookup: Lookup): string {
  // An unclosed reference is matched to the end of the text, or each one would be a search of its own.
  return substitute(text, /\$\$|\$\(([^)]*)\)?/g, (written, name) =>
    written.endsWith(')') ? (lookup(name) ?? written) : written.replaceAll('$$', () => '$'),
  );
}

function substitute(text: string, pattern: RegExp, replace: (written: string, inner: string) => string): string {
  let growth = 0;
  return text.replace(pattern, (written, inner = '') => {
    const value = replace(written, inner);
    growth += value.length - written.length;
    if (growth > maxGrowth) throw new RoostError('too-large', 'interpolation adds more than 1 MiB to one value');
    return value;
  });
}

/** Interpolates every string in a piece of plain data, keys aside. */
export function interpolateAll<T>(data: T, lookup: Lookup): T {
  const replace = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? interpolate(value, lookup) : value;
  return JSON.parse(JSON.stringify(data, replace));
}

/** `env["a.b"]` names the variable `a.b`, and `meta["a"]` is another way to write `meta.a`. */
function nameIn(expression: string): string {
  const [, scope, key] = /^([\w.]+)\[\s*"([^"]*)"\s*\]$/.exec(expression) ?? [];
  if (scope === undefined || key === undefined) return expression;
  return scope === 'env' ? key : `${scope}.${key}`;
}
