import { formatDuration } from './duration.ts';

export function shortId(id: string, isVerbose = false): string {
  return isVerbose ? id : id.slice(0, 8);
}

export function counted(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** "a, b, c and 7 more". */
export function someOf(names: readonly string[], most: number): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** `192.168.1.5:4646` or `[::1]:4646`. */
export function hostAndPort(host: string, port: number): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function formatTime(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function ago(ms: number, nowMs = Date.now()): string {
  const seconds = Math.max(0, Math.round((nowMs - ms) / 1000));
  if (seconds >= 2 * 86_400) return `${Math.floor(seconds / 86_400)}d ago`;
  return `${formatDuration((seconds < 3600 ? seconds : seconds - (seconds % 60)) * 1000)} ago`;
}

/** Quotes a word of a command that the user may paste into a shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** How a command that the user may paste names a job. */
export function jobWords({ namespace, id }: { readonly namespace: string; readonly id: string }): string {
  return `${namespace === 'default' ? '' : `-namespace ${shellWord(namespace)} `}${shellWord(id)}`;
}
