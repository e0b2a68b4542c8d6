import type { Notice } from '@roost/shared/errors';
import { shellWord } from '@roost/shared/words';
import type { Resource } from '../bundle.ts';
import { quote } from '../quote.ts';

/** Names all that a job file cannot hold, each with the command that supplies it. No item's value is shown. */
export function noticesOfLeftOut(resources: readonly Resource[]): Notice[] {
  const jobs = resources.filter(({ type }) => type === 'job');
  const declared = resources.filter(({ type }) => type === 'namespace').map(({ name }) => name);
  const undeclared = new Set(
    jobs.map(({ namespace }) => namespace).filter((name) => name !== 'default' && !declared.includes(name)),
  );
  return [
    ...[...undeclared].map((name) => ({
      message: `The namespace ${quote(name)} must exist first.`,
      hint: `Make it with: roost namespace apply ${shellWord(name)}`,
    })),
    ...resources.flatMap((resource) => {
      // The line is left out, since a manifest on one line has its values there.
      const { sourceLine: _, ...place } = resource.place;
      return noticesOf(resource).map((notice) => ({ ...notice, place }));
    }),
  ];
}

function noticesOf(resource: Resource): Notice[] {
  const { kind, name, namespace } = resource;
  const subject = `${kind} ${quote(name)}`;
  const scope = ['', 'default'].includes(namespace) ? '' : `-namespace ${shellWord(namespace)} `;
  const message = `${subject} is not part of a job file.`;
  switch (resource.type) {
    case 'job': {
      const pause = `After running the job file: roost rollout pause ${scope}${shellWord(name)}`;
      return resource.isPaused ? [{ message: `${subject} is paused, which a job file cannot say.`, hint: pause }] : [];
    }
    case 'namespace':
      return [{ message, hint: `Make it with: roost namespace apply ${shellWord(name)}` }];
    case 'variable': {
      const items = Object.keys(resource.items).map((key) => shellWord(`${key}=@FILE`));
      const command = [`roost var put ${scope}${shellWord(resource.path)}`, ...items].join(' ');
      return [{ message, hint: `Store it, with each value in a FILE: ${command}` }];
    }
    case 'claim': {
      const { backing } = resource.claim;
      const why = backing
        ? `the jobs mount the PersistentVolume ${quote(backing.name)} themselves`
        : 'its volume is made when a job first mounts it';
      return [{ message: `${subject} needs no file: ${why}.` }];
    }
    default:
      return [{ message, hint: `Keep it in a file of its own, and run: roost apply ${scope}-f FILE` }];
  }
}
