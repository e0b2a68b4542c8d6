import type { Mount } from './driver-config.ts';
import type { Constraint, Group, Job } from './job.ts';

/** A PersistentVolumeClaim. Without `backing`, it is a Docker volume on one node, which pods can name undeclared. */
export interface Claim {
  readonly namespace: string;
  readonly name: string;
  /** As the manifest asks for it. Nothing enforces it. */
  readonly size?: string;
  readonly backing?: Backing;
}

/** A PersistentVolume: a folder of a host's, or a share that every node can mount. */
export interface Backing {
  readonly name: string;
  readonly mount: Pick<Mount, 'type' | 'source' | 'driver' | 'creates' | 'noCopy'> & { readonly isReadOnly?: boolean };
  readonly constraints: readonly Constraint[];
}

export function volumeOfClaim(namespace: string, name: string): string {
  return `pvc_${namespace}_${name}`;
}

export function anchorOfClaim(name: string): string {
  return `claim/${name}`;
}

/** Mounts each claim's backing in place of its Docker volume. Gives the very same job when there is nothing to do. */
export function withBackings(job: Job, claims: readonly Claim[]): Job {
  const own = claims.filter(({ namespace }) => namespace === job.namespace);
  const groups = job.groups.map((group) => own.reduce(withBacking, group));
  return groups.every((group, at) => group === job.groups[at]) ? job : { ...job, groups };
}

/** A bind mount takes its `subPath` as part of its source. */
export function mountWithin(mount: Mount, subPath: string | undefined): Mount {
  if (!subPath) return mount;
  if (mount.type !== 'bind') return { ...mount, subPath };
  return { ...mount, source: `${mount.source.replace(/\/$/, '')}/${subPath}`, creates: 'folder' };
}

function withBacking(group: Group, { namespace, name, backing }: Claim): Group {
  const isClaim = ({ type, source }: Mount): boolean => type === 'volume' && source === volumeOfClaim(namespace, name);
  const uses = group.tasks.flatMap(({ config }) => (config.driver === 'docker' ? (config.mounts ?? []) : []));
  if (!backing || !uses.some(isClaim)) return group;
  const backed = ({ target, isReadOnly, subPath }: Mount): Mount =>
    mountWithin({ ...backing.mount, target, isReadOnly: isReadOnly || Boolean(backing.mount.isReadOnly) }, subPath);
  const tasks = group.tasks.map((task) => {
    if (task.config.driver !== 'docker' || !task.config.mounts) return task;
    const mounts = task.config.mounts.map((mount) => (isClaim(mount) ? backed(mount) : mount));
    return { ...task, config: { ...task.config, mounts } };
  });
  const { anchors = [], ...rest } = group;
  const isShare = backing.mount.type === 'volume';
  const kept = anchors.filter((anchor) => !isShare || anchor.name !== anchorOfClaim(name));
  // The scheduler makes versions take turns over a volume, but not over a host's folder.
  const needsTurns = !isShare && group.update.maxSurge && uses.some((mount) => isClaim(mount) && !mount.isReadOnly);
  const inTurn = { maxSurge: { amount: 0, unit: 'count' }, maxUnavailable: { amount: 1, unit: 'count' } } as const;
  return {
    ...rest,
    ...(kept.length > 0 && { anchors: kept }),
    update: needsTurns ? { ...group.update, ...inTurn } : group.update,
    constraints: [...group.constraints, ...backing.constraints],
    tasks,
  };
}
