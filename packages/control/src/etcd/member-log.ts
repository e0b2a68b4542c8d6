import { diskFaultIn } from '@roost/shared/disk-fault';
import * as v from 'valibot';

export interface MemberLine {
  /** For our own log. etcd warns many times a second about a peer that is down, which autopilot reports better. */
  readonly level: 'debug' | 'warn';
  readonly text: string;
  readonly sign: 'serving' | 'removed' | 'lost-data' | undefined;
  /** Whether it may be why etcd is about to exit. */
  readonly isFatal: boolean;
}

const lineSchema = v.object({ level: v.string(), msg: v.string(), error: v.optional(v.string()) });

const lostData =
  /already been bootstrapped|tocommit\(\d+\) is out of range|crc mismatch|failed to find database snapshot|failed to recover v3 backend|database file .* missing|invalid database|wal: (file|snapshot) not found|(cannot|failed to) (read|open|repair) WAL|failed to (open database|load snapshot|list snapshots)|checksum error|freepages:|invalid freelist|unexpected fault address|fatal error: fault|is a directory|cannot use none as id|max entry size limit/i;
const worthTelling = /slow fdatasync|disk|space|alarm|clock|corrupt/i;

/** Reads one line of etcd's output: JSON, or plain text from a panic or a bad flag. */
export function readMemberLine(line: string): MemberLine {
  const { level, msg, error } = parse(line);
  const text = error ? `${msg}: ${error}` : msg;
  const isFatal = level === 'fatal' || level === 'panic';
  const isTold = isFatal || level === 'error' || (level === 'warn' && worthTelling.test(text));
  return { level: isTold ? 'warn' : 'debug', text, sign: signOf(text, isFatal), isFatal };
}

function signOf(text: string, isFatal: boolean): MemberLine['sign'] {
  if (text.startsWith('serving client traffic')) return 'serving';
  if (text.includes('the member has been permanently removed from the cluster')) return 'removed';
  // A disk that is full or read-only has lost nothing.
  return isFatal && !diskFaultIn(text) && lostData.test(text) ? 'lost-data' : undefined;
}

function parse(line: string): v.InferOutput<typeof lineSchema> {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), lineSchema), line);
  if (parsed.success) return parsed.output;
  return { level: /^(panic:|fatal error:|flag provided|setpriv:)/.test(line) ? 'panic' : 'info', msg: line };
}
