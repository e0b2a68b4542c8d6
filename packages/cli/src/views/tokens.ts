import type { WireToken } from '@roost/shared/wire/token';
import { formatTime } from '@roost/shared/words';
import { fields } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';

export function tokenFields(token: WireToken): Line[] {
  const { AccessorID, Name, Role, Namespaces } = token;
  return fields({ Name, ID: AccessorID, Role, Namespaces: namespaceWords(Namespaces), Expires: expiryWords(token) });
}

export function namespaceWords(namespaces: readonly string[]): string {
  return namespaces.includes('*') ? 'all' : namespaces.join(', ');
}

export function expiryWords({ ExpirationTime, Role }: WireToken): string {
  if (!ExpirationTime) return Role === 'task' ? 'with its allocation' : 'never';
  const atMs = Date.parse(ExpirationTime);
  return `${formatTime(atMs)}${atMs <= Date.now() ? ' (expired)' : ''}`;
}
