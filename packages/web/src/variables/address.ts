import type { WireVariableStub } from '@roost/shared/wire/variable';
import { paths } from '../parts/index.ts';

export type VariableName = Pick<WireVariableStub, 'Namespace' | 'Path'>;

export function pageOf({ Namespace, Path }: VariableName): string {
  return `${paths.variables()}?${new URLSearchParams({ namespace: Namespace, path: Path })}`;
}

/** With `cas`, a change is refused unless the variable has that index. 0 means that there is none yet. */
export function apiPathOf({ Namespace, Path }: VariableName, cas?: number): string {
  const check = cas === undefined ? '' : `&cas=${cas}`;
  return `/var/${encodeURIComponent(Path)}?namespace=${encodeURIComponent(Namespace)}${check}`;
}

/** Lists the variable without its values, beside those whose paths start with its own. */
export function listPathOf({ Namespace, Path }: VariableName): string {
  return `/vars?${new URLSearchParams({ namespace: Namespace, prefix: Path })}`;
}
