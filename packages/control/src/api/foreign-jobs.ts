import type { Caller } from '../access/caller.ts';
import { isObject } from './body.ts';

/** How the scheduler names what stands in an allocation's way. */
const mention = /(?:group "[^"]{0,256}" )?of the job ([a-zA-Z\d-]+)\/\S*?(?=[.,;:]?(?:\s|$))/g;

/** Namespaces share the nodes, so the reason why a job does not fit may be a job that the caller may not know of. */
export function withoutForeignJobs(caller: Caller, value: unknown): unknown {
  if (typeof value === 'string') return withoutMentions(caller, value);
  if (Array.isArray(value)) return value.map((each) => withoutForeignJobs(caller, each));
  // What users wrote goes back to them as it is: a job, its text, or a variable.
  if (!isObject(value) || ['Tasks', 'Source', 'Items'].some((key) => key in value)) return value;
  // Reasons are also the keys of counts, and two may now read the same.
  const entries = new Map<string, unknown>();
  for (const [given, each] of Object.entries(value)) {
    const key = withoutMentions(caller, given);
    const count = entries.get(key);
    entries.set(key, typeof count === 'number' ? count + Number(each) : withoutForeignJobs(caller, each));
  }
  return Object.fromEntries(entries);
}

function withoutMentions(caller: Caller, text: string): string {
  if (!text.includes('of the job ')) return text;
  return text.replace(mention, (whole, namespace: string) =>
    caller.mayRead(namespace) ? whole : 'a job in another namespace',
  );
}
